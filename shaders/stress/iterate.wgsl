// Runs the next stage of every solve. A round of identical dispatches is one iteration of them all.
//
// A stage is one large phase, which all of a solve's workgroups share, or a run of small ones, which
// its first does alone. Mesa 22 ends an invocation's loops after 65,535 iterations, and the host cuts
// the runs to fit.

const PHASE_WORDS = 11u;

struct Stage {
    phases: u32,
    phase_count: u32,
    workgroups: u32,
}

var<workgroup> next_stage: Stage;

fn phase_at(at: u32) -> Phase {
    return Phase(
        models[at], models[at + 1u], models[at + 2u], models[at + 3u], models[at + 4u],
        models[at + 5u], models[at + 6u], models[at + 7u], models[at + 8u], models[at + 9u],
        models[at + 10u],
    );
}

// Only one invocation calls this. It has no phase if the workgroup has nothing to do.
fn take_stage(solve: Solve, workgroup: u32) -> Stage {
    if !is_on_these_pages(solve) {
        return Stage();
    }
    let index = atomicAdd(&work[clock_slot(workgroup)], 1u) % round_length();
    if index >= solve.stage_count {
        return Stage();
    }
    let at = solve.stages + 3u * index;
    let stage = Stage(model_word(at), model_word(at + 1u), model_word(at + 2u));
    // In this order, as the first workgroup may be writing the solve's progress.
    if share_of(workgroup) >= stage.workgroups || !has_more_to_do(solve) {
        return Stage();
    }
    return stage;
}

@compute @workgroup_size(SOLVE_THREADS)
fn iterate(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    reset_guard();
    let solve = open_solve(workgroup.x);
    if thread == 0u {
        next_stage = take_stage(solve, workgroup.x);
    }
    let stage = workgroupUniformLoad(&next_stage);
    let first_item = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var index = 0u; index < stage.phase_count; index++) {
        let phase = phase_at(solve.model + stage.phases + index * PHASE_WORDS);
        if phase.operation < DOT {
            for (var item = first_item; item < phase.count; item += stage.workgroups * SOLVE_THREADS) {
                run_item(phase, item);
            }
        } else if phase.operation < PROGRESS {
            add_up(phase, thread);
        } else if thread == 0u {
            record_progress();
        }
        storageBarrier();
    }
    if guard_tripped() {
        state[state_start + 1u] = vec4(1u);
    }
}
