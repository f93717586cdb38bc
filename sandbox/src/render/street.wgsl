// Flat-shaded solids under a sun, a sky and the latest blast. The library's WGSL comes before this.

struct View {
    to_clip: mat4x4<f32>,
    to_shadow: mat4x4<f32>,
    eye: vec4<f32>,
    sun: vec4<f32>,
    haze: vec4<f32>,
    // A position and a brightness.
    flash: vec4<f32>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

const SUNLIGHT = vec3(1.25, 1.1, 0.9);
const SKYLIGHT = vec3(0.3, 0.36, 0.5);
const GROUND_BOUNCE = vec3(0.2, 0.17, 0.15);
const FIRELIGHT = vec3(1.0, 0.5, 0.15);
// Looking the shadow up this far off a face keeps the face from shading itself.
const SHADOW_OFFSET = 0.045;
// In metres from its middle, at the most damage.
const CRACK_WIDTH = 0.02;

// The library's `Vertex`.
struct Corner {
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(3) color: vec4<f32>,
    @location(4) fragment: u32,
    @location(5) bond: u32,
    @location(6) crack_bond: u32,
    @location(7) crack_distance: f32,
}

// A cube or a ball of the scenery.
struct Prop {
    @location(8) translation: vec3<f32>,
    @location(9) rotation: vec4<f32>,
    @location(10) scale: vec3<f32>,
    @location(11) tint: vec4<f32>,
}

struct Surface {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) @interpolate(flat, either) normal: vec3<f32>,
    @location(2) @interpolate(flat, either) color: vec3<f32>,
    @location(3) @interpolate(flat, either) glow: f32,
    // The distance from the middle of a crack, and its width.
    @location(4) crack: vec2<f32>,
}

fn model_surface(corner: Corner, instance: u32) -> Surface {
    let pose = drawing_pose(instance, corner.fragment, corner.bond);
    let position = drawing_to_world(pose, corner.position);
    let normal = drawing_rotate(pose.rotation, corner.normal);
    let width = CRACK_WIDTH * drawing_damage(instance, corner.crack_bond);
    let crack = vec2(corner.crack_distance, width);
    return Surface(view.to_clip * vec4(position, 1.0), position, normal, corner.color.rgb, 0.0, crack);
}

fn scenery_surface(corner: Corner, prop: Prop) -> Surface {
    let position = prop.translation + drawing_rotate(prop.rotation, corner.position * prop.scale);
    let normal = drawing_rotate(prop.rotation, corner.normal);
    let clip = view.to_clip * vec4(position, 1.0);
    return Surface(clip, position, normal, prop.tint.rgb, prop.tint.a, vec2(0.0));
}

@vertex
fn project_model(corner: Corner, @builtin(instance_index) instance: u32) -> Surface {
    return model_surface(corner, instance);
}

@vertex
fn project_scenery(corner: Corner, prop: Prop) -> Surface {
    return scenery_surface(corner, prop);
}

@vertex
fn shadow_model(corner: Corner, @builtin(instance_index) instance: u32) -> @builtin(position) vec4<f32> {
    return view.to_shadow * vec4(model_surface(corner, instance).position, 1.0);
}

@vertex
fn shadow_scenery(corner: Corner, prop: Prop) -> @builtin(position) vec4<f32> {
    return view.to_shadow * vec4(scenery_surface(corner, prop).position, 1.0);
}

// How much of a pixel a crack covers.
fn cracked(surface: Surface) -> f32 {
    let pixel = max(fwidth(surface.crack.x), 1e-6);
    return saturate(min(surface.crack.y - surface.crack.x + pixel / 2.0, surface.crack.y) / pixel);
}

// The share of the sun that reaches a point: 1 beyond the shadow map.
fn sunlit(position: vec3<f32>) -> f32 {
    let clip = (view.to_shadow * vec4(position, 1.0)).xyz;
    let center = clip.xy * vec2(0.5, -0.5) + 0.5;
    let texel = 1.0 / vec2<f32>(textureDimensions(shadow_map));
    var lit = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = (vec2(f32(tap % 2u), f32(tap / 2u)) - 0.5) * texel;
        lit += textureSampleCompareLevel(shadow_map, shadow_sampler, center + offset, clip.z);
    }
    return select(lit / 4.0, 1.0, any(abs(clip) > vec3(1.0)));
}

fn firelight(surface: Surface) -> f32 {
    let to_flash = view.flash.xyz - surface.position;
    let facing = max(dot(surface.normal, normalize(to_flash)), 0.0);
    let range = length(to_flash);
    return view.flash.w * facing * (1.0 - smoothstep(0.0, 7.0, range)) / (1.0 + range);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4<f32> {
    let facing = max(dot(surface.normal, view.sun.xyz), 0.0);
    let sun = SUNLIGHT * facing * sunlit(surface.position + surface.normal * SHADOW_OFFSET);
    let ambient = mix(GROUND_BOUNCE, SKYLIGHT, surface.normal.y * 0.5 + 0.5);
    let light = mix(sun + ambient + FIRELIGHT * firelight(surface), vec3(1.0), surface.glow);
    let haze = smoothstep(34.0, 95.0, distance(surface.position, view.eye.xyz));
    let color = surface.color * (1.0 - 0.7 * cracked(surface));
    return vec4(mix(color * light, view.haze.rgb, haze), 1.0);
}
