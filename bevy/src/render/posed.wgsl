// Bevy's vertex shader for its main passes, prepasses and shadows, with each vertex placed by the table.
// The library's functions are appended to it.

#import bevy_pbr::{mesh_functions, view_transformations::position_world_to_clip}
#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::{Vertex, VertexOutput}
#else
#import bevy_pbr::forward_io::{Vertex, VertexOutput}
#endif

@group(#{MATERIAL_BIND_GROUP}) @binding(200) var<storage> pose_table: array<u32>;

fn drawing_word(at: u32) -> u32 {
    return pose_table[at];
}

@vertex
fn vertex(vertex: Vertex, @location(12) fragment_and_bond: vec2<u32>) -> VertexOutput {
    let instance = mesh_functions::get_tag(vertex.instance_index);
    let pose = drawing_pose(instance, fragment_and_bond.x, fragment_and_bond.y);
    var out: VertexOutput;
    out.world_position = vec4(drawing_to_world(pose, vertex.position), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
#ifdef VERTEX_NORMALS
    out.world_normal = drawing_rotate(pose.rotation, vertex.normal);
#endif
#ifdef VERTEX_TANGENTS
    out.world_tangent = vec4(drawing_rotate(pose.rotation, vertex.tangent.xyz), vertex.tangent.w);
#endif
#ifdef VERTEX_UVS_A
    out.uv = vertex.uv;
#endif
#ifdef VERTEX_COLORS
    out.color = vertex.color;
#endif
#ifdef PREPASS_PIPELINE
#ifdef MOTION_VECTOR_PREPASS
    out.previous_world_position = out.world_position;
#endif
#endif
#ifdef VERTEX_OUTPUT_INSTANCE_INDEX
    out.instance_index = vertex.instance_index;
#endif
#ifdef VISIBILITY_RANGE_DITHER
    let origin = mesh_functions::get_world_from_local(vertex.instance_index)[3];
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(vertex.instance_index, origin);
#endif
    return out;
}
