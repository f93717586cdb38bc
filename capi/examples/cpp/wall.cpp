// The game of wall.c on the game's own threads, with steps in flight, a rollback and a copy of the
// pose table. With the argument `gpu` it runs on a GPU.

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <future>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include <shockfront.h>

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
static void flush_subnormals() { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
static void flush_subnormals() {}
#endif

static void check(ShockStatus status) {
    if (status == SHOCK_STATUS_OK) return;
    const char *message = "";
    shock_last_error(&message);
    throw std::runtime_error(message);
}

// Stands for an engine's job system.
struct Jobs {
    std::mutex mutex;
    std::vector<std::future<ShockStatus>> started;

    static void spawn(void *user, ShockTask task) noexcept {
        auto &jobs = *static_cast<Jobs *>(user);
        std::lock_guard lock(jobs.mutex);
        jobs.started.push_back(std::async(std::launch::async, [task] {
            flush_subnormals();
            return shock_task_run(task);
        }));
    }
};

struct World {
    ShockWorld id{};

    World(ShockBackend backend, Jobs &jobs) {
        ShockWorldDef def{};
        def.backend = backend;
        def.threads = 2;
        def.spawn = Jobs::spawn;
        def.user = &jobs;
        check(shock_world_create(&def, &id));
    }
    World(const World &) = delete;
    ~World() { shock_world_destroy(id); }
};

static void add_wall(ShockWorld world) {
    ShockFractureDef fracture{};
    fracture.pieces = 200;
    fracture.anchors_below = {true, -1.5f};
    ShockAsset asset;
    check(shock_fracture_box({2, 1.5f, 0.15f}, &fracture, &asset));
    ShockGraph graph;
    check(shock_graph_add(world, asset, &graph));
    check(shock_asset_destroy(asset));
    const ShockPlacement placement{{0, 1.5f, 0}, {0, 0, 0, 1}, 1};
    ShockObject wall;
    check(shock_object_add(world, graph, &placement, &wall));

    ShockMaterial concrete;
    check(shock_material_preset("concrete", &concrete));
    check(shock_world_set_material(world, &concrete));
    const ShockVec3 gravity{0, -9.81f, 0};
    check(shock_world_set_gravity(world, &gravity));
    ShockBudget budget{};
    budget.min_fragments = {true, 4};
    check(shock_world_set_budget(world, &budget));
    ShockRubbleSettings rubble{};
    rubble.ground = {true, 0};
    check(shock_world_set_rubble(world, &rubble));
}

static ShockQuery charge(ShockRegion region, ShockVec3 a, ShockVec3 b, float reach) {
    ShockQuery query{};
    query.region = region;
    query.a = a;
    query.b = b;
    query.min_radius = 0.3f;
    query.max_radius = reach;
    query.damage = 2000;
    query.impulse = 500;
    return query;
}

// A step that was predicted wrongly, and is taken back.
static void mispredict(ShockWorld world) {
    ShockSnapshot snapshot;
    check(shock_world_snapshot(world, &snapshot));
    const ShockQuery blast = charge(SHOCK_REGION_RADIAL, {1, 2, 0}, {}, 5);
    check(shock_world_step(world, &blast, 1));
    check(shock_world_restore(world, snapshot));
    check(shock_snapshot_destroy(snapshot));
}

// Stands for a renderer's buffer, which gets only the words that have changed.
struct PoseTable {
    std::vector<uint32_t> words;
    uint64_t version = 0;

    void follow(ShockWorld world) {
        ShockDrawing drawing;
        check(shock_world_drawing(world, version, &drawing));
        words.resize(drawing.word_count);
        for (size_t i = 0; i < drawing.changed_count; i++) {
            const auto [first, count] = drawing.changed[i];
            std::copy_n(drawing.words + first, count, words.data() + first);
        }
        version = drawing.version;
        if (!std::equal(words.begin(), words.end(), drawing.words)) throw std::logic_error("a stale table");
    }
};

static void play(ShockBackend backend) {
    Jobs jobs;
    const World world(backend, jobs);
    add_wall(world.id);
    PoseTable table;
    std::vector<ShockNewObject> fresh;

    for (int frame = 0; frame < 60; frame++) {
        if (frame == 20) mispredict(world.id);
        std::vector<ShockQuery> queries;
        if (frame == 0) queries.push_back(charge(SHOCK_REGION_RADIAL, {0, 1.5f, 0.3f}, {}, 1.2f));
        if (frame == 30) queries.push_back(charge(SHOCK_REGION_CAPSULE, {-2, 0.4f, 0}, {2, 0.4f, 0}, 0.5f));
        check(shock_world_submit_step(world.id, queries.data(), queries.size()));
        table.follow(world.id);
        check(shock_world_finish_step(world.id));

        ShockChangeCounts counts;
        check(shock_changes_counts(world.id, &counts));
        fresh.resize(counts.pieces - counts.debris);
        size_t count;
        check(shock_changes_new_objects(world.id, fresh.data(), fresh.size(), &count));
        for (const ShockNewObject &piece : fresh) {
            std::printf("frame %d: object %" PRIu32 " came off, of %.0f kg\n", frame, piece.object.index,
                        piece.mass.value);
        }
    }

    ShockRubbleCounts rubble;
    uint64_t hash;
    check(shock_rubble_counts(world.id, &rubble));
    check(shock_world_state_hash(world.id, &hash));
    std::printf("%zu pieces of rubble\nstate hash %016" PRIx64 "\n", rubble.pieces, hash);

    ShockWorldInfo info;
    check(shock_world_info(world.id, &info));
    if (backend == SHOCK_BACKEND_GPU && info.backend != backend) throw std::runtime_error("the GPU failed");
}

int main(int argc, char **argv) {
    flush_subnormals();
    try {
        check(shock_check_version(SHOCK_ABI_VERSION));
        play(argc > 1 && std::string(argv[1]) == "gpu" ? SHOCK_BACKEND_GPU : SHOCK_BACKEND_AUTO);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
