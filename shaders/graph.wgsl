// Graphs stay on the device, packed into pages of one binding each. A stage runs once for each
// page, and leaves alone the pairs whose graph is on another.

// Word 0 is the page's number.
@group(2) @binding(0) var<storage, read> graphs: array<u32>;

// Two counts, then where each of the graph's arrays is in the page.
struct Graph {
    bond_count: u32,
    fragment_count: u32,
    centres: u32,
    centroids: u32,
    normals: u32,
    ends: u32,
    face_distances: u32,
    areas: u32,
    // For each block, a box round its centroids and then one round its fragments' centres.
    boxes_by_id: u32,
    boxes_by_place: u32,
    ids_by_place: u32,
    edge_starts: u32,
    edges: u32,
    // The islands while no bond is broken, and each fragment's if there are 2 to `MAX_GRAPH_ISLANDS`.
    island_count: u32,
    islands: u32,
}

struct Box {
    low: Vector,
    high: Vector,
}

struct Edge {
    neighbour: u32,
    bond: u32,
    span: Float,
}

fn on_this_page(pair: Pair) -> bool {
    return pair.page == graphs[0];
}

fn graph_at(at: u32) -> Graph {
    return Graph(
        graphs[at], graphs[at + 1u], graphs[at + 2u], graphs[at + 3u], graphs[at + 4u],
        graphs[at + 5u], graphs[at + 6u], graphs[at + 7u], graphs[at + 8u], graphs[at + 9u],
        graphs[at + 10u], graphs[at + 11u], graphs[at + 12u], graphs[at + 13u], graphs[at + 14u],
    );
}

// Entry `index` of the array at `first`, for arrays of two words an entry and of three.
fn couple(first: u32, index: u32) -> vec2<u32> {
    let at = first + 2u * index;
    return vec2(graphs[at], graphs[at + 1u]);
}

fn triple(first: u32, index: u32) -> vec3<u32> {
    let at = first + 3u * index;
    return vec3(graphs[at], graphs[at + 1u], graphs[at + 2u]);
}

fn block_box(boxes: u32, block: u32, of_centres: bool) -> Box {
    let corner = 4u * block + 2u * u32(of_centres);
    return Box(triple(boxes, corner), triple(boxes, corner + 1u));
}

fn edge_of(graph: Graph, index: u32) -> Edge {
    let fields = triple(graph.edges, index);
    return Edge(fields.x, fields.y, fields.z);
}
