// Blows a hole in a wall and then cuts it off its foot, while a remote copy follows by packets.
//
//   cc wall.c $(pkg-config --cflags --libs shockfront-static) -o wall

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <shockfront.h>

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
// As an engine's threads do. The results are the same without it.
#define FLUSH_SUBNORMALS() _mm_setcsr(_mm_getcsr() | 0x8040)
#else
#define FLUSH_SUBNORMALS()
#endif

static void check(ShockStatus status) {
    if (status == SHOCK_STATUS_OK) return;
    const char *message = "";
    shock_last_error(&message);
    fprintf(stderr, "shockfront: %s\n", message);
    exit(1);
}

// A grenade, and then a charge along the foot of the wall. It returns how many queries there are.
static size_t weapons(int frame, ShockQuery *query) {
    if (frame == 0) {
        *query = (ShockQuery){.region = SHOCK_REGION_RADIAL, .a = {0, 1.5f, 0.3f},
                              .min_radius = 0.3f, .max_radius = 1.2f, .damage = 2000, .impulse = 500};
    } else if (frame == 30) {
        *query = (ShockQuery){.region = SHOCK_REGION_CAPSULE, .a = {-2, 0.4f, 0}, .b = {2, 0.4f, 0},
                              .min_radius = 0.3f, .max_radius = 0.5f, .damage = 2000, .impulse = 500};
    } else {
        return 0;
    }
    return 1;
}

static ShockWorld empty_world(void) {
    ShockWorld world;
    check(shock_world_create(&(ShockWorldDef){.backend = SHOCK_BACKEND_CPU}, &world));
    return world;
}

static ShockWorld world_with_wall(void) {
    // A game would load a baked file, with shock_asset_from_baked.
    ShockAsset asset;
    ShockFractureDef fracture = {.pieces = 200, .anchors_below = {true, -1.5f}};
    check(shock_fracture_box((ShockVec3){2, 1.5f, 0.15f}, &fracture, &asset));

    ShockWorld world = empty_world();
    ShockGraph graph;
    check(shock_graph_add(world, asset, &graph));
    check(shock_asset_destroy(asset));

    ShockObject wall;
    ShockPlacement placement = {.translation = {0, 1.5f, 0}, .rotation = {0, 0, 0, 1}, .scale = 1};
    check(shock_object_add(world, graph, &placement, &wall));

    ShockMaterial concrete;
    check(shock_material_preset("concrete", &concrete));
    check(shock_world_set_material(world, &concrete));
    check(shock_world_set_gravity(world, &(ShockVec3){0, -9.81f, 0}));
    // Smaller pieces become rubble, which the library moves itself.
    check(shock_world_set_budget(world, &(ShockBudget){.min_fragments = {true, 4}}));
    check(shock_world_set_rubble(world, &(ShockRubbleSettings){.ground = {true, 0}}));
    return world;
}

// A copy starts from a save. Here the first call only asks for its size.
static ShockWorld copy_of(ShockWorld owner) {
    size_t size = 0;
    ShockStatus status = shock_world_save_for_copy(owner, NULL, 0, NULL, 0, &size);
    if (status != SHOCK_STATUS_SHORT_BUFFER) check(status);
    uint8_t *save = malloc(size);
    check(shock_world_save_for_copy(owner, NULL, 0, save, size, &size));
    ShockWorld copy = empty_world();
    check(shock_world_load(copy, save, size, NULL, 0));
    free(save);
    return copy;
}

int main(void) {
    FLUSH_SUBNORMALS();
    check(shock_check_version(SHOCK_ABI_VERSION));
    ShockWorld world = world_with_wall();
    check(shock_world_record_packets(world, true));
    ShockWorld copy = copy_of(world);

    for (int frame = 0; frame < 60; frame++) {
        ShockQuery query;
        check(shock_world_step(world, &query, weapons(frame, &query)));

        // The list is the library's own, and lasts until the next step.
        const ShockPiece *pieces;
        size_t count;
        check(shock_changes_pieces(world, &pieces, &count));
        for (size_t i = 0; i < count; i++) {
            if (!pieces[i].object.is_set || !pieces[i].mass.is_set) continue;
            // A game makes a rigid body here.
            printf("frame %d: object %" PRIu32 " came off, of %.0f kg\n", frame,
                   pieces[i].object.value.index, pieces[i].mass.value);
        }

        uint8_t packet[4096];
        size_t size;
        check(shock_world_packet(world, false, packet, sizeof packet, &size));
        check(shock_world_apply_packet(copy, packet, size));
    }

    ShockRubbleCounts rubble;
    uint64_t state, ours, theirs;
    check(shock_rubble_counts(world, &rubble));
    check(shock_world_state_hash(world, &state));
    check(shock_world_structure_hash(world, &ours));
    check(shock_world_structure_hash(copy, &theirs));
    printf("%zu pieces of rubble\nstate hash %016" PRIx64 "\n", rubble.pieces, state);

    check(shock_world_destroy(copy));
    check(shock_world_destroy(world));
    return ours == theirs ? 0 : 1;
}
