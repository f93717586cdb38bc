// Runs the next stage of every solve. A round of identical dispatches is one iteration of them all.
//
// All of a solve's workgroups share a stage whose phases read only what the same invocation wrote in it.
// A run of small phases is left to its first workgroup. Mesa 22 ends an invocation's loops after 65,535
// iterations, and the host cuts the runs to fit.

// A workgroup's clock from when its solve has ended, so that spare rounds cost it one fetch.
const HAS_ENDED = 0x80000000u;

var<workgroup> next_stage: Stage;
var<workgroup> next_phase: array<vec4<u32>, 4>;

// Only one invocation calls this. It has no phase if the workgroup has nothing to do.
fn take_stage(solve: Solve, workgroup: u32, clock: u32) -> Stage {
    if clock >= HAS_ENDED {
        return Stage();
    }
    let plan = round_of_batch();
    let index = clock / plan.dispatches_per_stage % plan.stage_count + solve.longest_stage - plan.longest_stage;
    if !is_on_these_pages(solve) || index >= solve.stage_count {
        return Stage();
    }
    let stage = stage_at(solve.stages, index);
    // In this order, as the first workgroup may be writing the solve's progress.
    if share_of(workgroup) >= stage.workgroups {
        return Stage();
    }
    if !has_more_to_do(solve) {
        atomicStore(&work[clock_slot(workgroup)], HAS_ENDED);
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
    var clock = 0u;
    if thread == 0u {
        clock = atomicAdd(&work[clock_slot(workgroup.x)], 1u);
    }
    let solve = open_solve(workgroup.x);
    sag_iterations = solve.sag_iterations;
    if thread == 0u {
        next_stage = take_stage(solve, workgroup.x, clock);
    }
    let stage = workgroupUniformLoad(&next_stage);
    if stage.phase_count == 0u {
        return;
    }
    let first_item = share_of(workgroup.x) * SOLVE_THREADS + thread;
    var upcoming = phase_entry(stage, 0u, thread % 4u);
    for (var index = 0u; index < stage.phase_count; index++) {
        // Only a lone workgroup reads other invocations' rows.
        if index != 0u && stage.workgroups == 1u {
            storageBarrier();
        }
        if thread < 4u {
            next_phase[thread] = upcoming;
        }
        let parts = workgroupUniformLoad(&next_phase);
        let phase = phase_from(parts[0], parts[1], parts[2], parts[3]);
        upcoming = phase_entry(stage, min(index + 1u, stage.phase_count - 1u), thread % 4u);
        if phase.operation < SUM {
            for (var item = first_item; item < phase.count; item += stage.workgroups * SOLVE_THREADS) {
                run_item(phase, item);
            }
        } else {
            add_up(phase, thread, share_of(workgroup.x), stage.workgroups);
        }
    }
    if guard_tripped() {
        state[state_start + 1u] = vec4(1u);
    }
}
