// The game of wall.c, with its steps in flight on the runtime's thread pool.

using System;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using Shockfront;
using static Shockfront.Native;

static unsafe class Wall
{
    // The field keeps the delegate from the collector. In Unity, mark `Spawn` with [AOT.MonoPInvokeCallback].
    static readonly ShockSpawnFn Spawner = Spawn;

    static void Spawn(void* user, ShockTask task) => ThreadPool.QueueUserWorkItem(_ => shock_task_run(task).Check());

    static void AddWall(ShockWorld world)
    {
        var fracture = new ShockFractureDef { pieces = 200, anchors_below = -1.5f };
        ShockAsset asset;
        shock_fracture_box(new ShockVec3(2, 1.5f, 0.15f), &fracture, &asset).Check();
        ShockGraph graph;
        shock_graph_add(world, asset, &graph).Check();
        shock_asset_destroy(asset).Check();
        var placement = ShockPlacement.At(new ShockVec3(0, 1.5f, 0));
        ShockObject wall;
        shock_object_add(world, graph, &placement, &wall).Check();

        ShockMaterial concrete;
        fixed (byte* name = Encoding.UTF8.GetBytes("concrete\0")) shock_material_preset(name, &concrete).Check();
        shock_world_set_material(world, &concrete).Check();
        var gravity = new ShockVec3(0, -9.81f, 0);
        shock_world_set_gravity(world, &gravity).Check();
        var budget = new ShockBudget { min_fragments = 4 };
        shock_world_set_budget(world, &budget).Check();
        var rubble = new ShockRubbleSettings { ground = 0 };
        shock_world_set_rubble(world, &rubble).Check();
    }

    static ShockQuery[] Weapons(int frame)
    {
        ShockQuery[] Charge(ShockRegion region, ShockVec3 a, ShockVec3 b, float reach) => new[]
        {
            new ShockQuery { region = region, a = a, b = b, min_radius = 0.3f, max_radius = reach, damage = 2000, impulse = 500 },
        };
        return frame switch
        {
            0 => Charge(ShockRegion.Radial, new(0, 1.5f, 0.3f), default, 1.2f),
            30 => Charge(ShockRegion.Capsule, new(-2, 0.4f, 0), new(2, 0.4f, 0), 0.5f),
            _ => Array.Empty<ShockQuery>(),
        };
    }

    static void Play(ShockWorld world)
    {
        AddWall(world);
        for (var frame = 0; frame < 60; frame++)
        {
            var queries = Weapons(frame);
            fixed (ShockQuery* first = queries) shock_world_submit_step(world, first, (nuint)queries.Length).Check();
            // A game renders here.
            shock_world_finish_step(world).Check();

            // The list is the library's own, so reading it makes no garbage.
            ShockPiece* pieces;
            nuint count;
            shock_changes_pieces(world, &pieces, &count).Check();
            foreach (ref readonly var piece in new ReadOnlySpan<ShockPiece>(pieces, (int)count))
            {
                if (piece.@object.Get() is { } body)
                    Console.WriteLine($"frame {frame}: object {body.index} came off, of {piece.mass.Get():F0} kg");
            }
        }

        ShockRubbleCounts rubble;
        ulong hash;
        shock_rubble_counts(world, &rubble).Check();
        shock_world_state_hash(world, &hash).Check();
        Console.WriteLine($"{rubble.pieces} pieces of rubble");
        Console.WriteLine($"state hash {hash:x16}");
    }

    static void Main()
    {
        shock_check_version(SHOCK_ABI_VERSION).Check();
        var def = new ShockWorldDef { backend = ShockBackend.Cpu, spawn = (void*)Marshal.GetFunctionPointerForDelegate(Spawner) };
        ShockWorld world;
        shock_world_create(&def, &world).Check();
        try { Play(world); }
        finally { shock_world_destroy(world).Check(); }
    }
}
