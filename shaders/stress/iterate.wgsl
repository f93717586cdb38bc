// Runs the next stage of every solve. A round of identical dispatches is one iteration of them all.
//
// All of a solve's workgroups share a stage whose phases read only what the same invocation wrote in it.
// A run of small phases is left to its first workgroup. Mesa 22 ends an invocation's loops after 65,535
// iterations, and the host cuts the runs to fit.

var<workgroup> next_stage: Stage;
var<workgroup> next_phase: Phase;

// Only one invocation calls this. It has no phase if the workgroup has nothing to do.
fn take_stage(solve: Solve, workgroup: u32) -> Stage {
    if !is_on_these_pages(solve) {
        return Stage();
    }
    let index = atomicAdd(&work[clock_slot(workgroup)], 1u) % round_length();
    if index >= solve.stage_count {
        return Stage();
    }
    let stage = stage_at(solve.stages, index);
    // In this order, as the first workgroup may be writing the solve's progress.
    if share_of(workgroup) >= stage.workgroups || !has_more_to_do(solve) {
        return Stage();
    }
    if solve.sag_iterations == 0u || iterations_done() != 0u {
        return stage;
    }
    let step = stage_at(solve.stages, 0u).phases + solve.turn_phases * PHASE_WORDS;
    let skipped = min((max(step, stage.phases) - stage.phases) / PHASE_WORDS, stage.phase_count);
    return Stage(stage.phases + skipped * PHASE_WORDS, stage.phase_count - skipped, stage.workgroups);
}

@compute @workgroup_size(SOLVE_THREADS)
fn iterate(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    hidden_zero = batch.zero;
    reset_guard();
    let solve = open_solve(workgroup.x);
    sag_iterations = solve.sag_iterations;
    if thread == 0u {
        next_stage = take_stage(solve, workgroup.x);
    }
    let stage = workgroupUniformLoad(&next_stage);
    let first_item = share_of(workgroup.x) * SOLVE_THREADS + thread;
    for (var index = 0u; index < stage.phase_count; index++) {
        if thread == 0u {
            next_phase = phase_of(stage, index);
        }
        let phase = workgroupUniformLoad(&next_phase);
        if phase.operation < SUM {
            for (var item = first_item; item < phase.count; item += stage.workgroups * SOLVE_THREADS) {
                run_item(phase, item);
            }
        } else {
            add_up(phase, thread, share_of(workgroup.x), stage.workgroups);
        }
        storageBarrier();
    }
    if guard_tripped() {
        state[state_start + 1u] = vec4(1u);
    }
}
