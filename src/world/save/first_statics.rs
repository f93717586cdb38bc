//! Reads the section `STAT`, whose writer had no time step and felt each force in full at once.

use super::bytes::Reader;
use super::statics::{keep, read_forces, read_settings, read_utilisation, require_object};
use crate::math::vector::Vec3;
use crate::state::{Dirty, Running, State, StressState};
use crate::stress::{Evening, Load, Loading, SET_UP_PASSES};
use crate::{Force, ObjectId, Result};

/// Reads the whole section.
pub(super) fn read(input: &mut Reader, state: &mut State) -> Result<()> {
    read_settings(input, state)?;
    for (id, is_altered) in input.take::<Vec<(_, bool)>>()? {
        require_object(state, id)?;
        state.mark_dirty(id, if is_altered { Dirty::Altered } else { Dirty::Turned });
    }
    // So that the next step feels them in full, as it would have.
    let gain = (state.statics.settings.lag() / state.time_step.0).max(1.0);
    for (id, mut forces) in read_forces(input, state)? {
        for Force { force, .. } in &mut forces {
            *force = force.map(|part| (part * gain).clamp(f32::MIN, f32::MAX));
        }
        state.pending.forces.insert(id, forces);
    }
    while !input.0.is_empty() {
        let id = input.take()?;
        require_object(state, id)?;
        let stress = read_state(input, state, id)?;
        keep(state, id, stress)?;
    }
    Ok(())
}

fn read_state(input: &mut Reader, state: &State, id: ObjectId) -> Result<StressState> {
    let (waiting_since, (iterations, failures)): (Option<u64>, (u32, _)) = input.take()?;
    let (gravity, (scale, keeps_loads)) = input.take()?;
    let evening = if input.take()? { Evening::Slivers } else { Evening::None };
    let (loads, next_loads) = (read_loads(input, state, id)?, read_loads(input, state, id)?);
    let subgraph = state.scene().object(id)?.fragment_set.shared();
    let passes = SET_UP_PASSES.saturating_add(iterations);
    let mut stress = StressState {
        waiting_since,
        running: (iterations > 0).then_some(Running { subgraph, passes }),
        is_stale: waiting_since.is_some() && iterations == 0,
        keeps_loads,
        evening,
        failures,
        utilisation: read_utilisation(input)?,
        ..StressState::default()
    };
    // The loads fade from here unless the game keeps them up, or has replaced them already.
    if !state.pending.forces.contains_key(&id) {
        (stress.loads.felt, stress.loads.fades) =
            (loads.clone().into(), vec![1.0; loads.len()].into());
    }
    stress.loads.waiting.extend((!next_loads.is_empty()).then(|| next_loads.into()));
    stress.loading = Loading { gravity, scale, loads: loads.into() };
    Ok(stress)
}

fn read_loads(input: &mut Reader, state: &State, id: ObjectId) -> Result<Vec<Load>> {
    let graph = &state.graph_of(id)?.layout;
    let load = |(fragment, (point, force)): (u32, (Vec3, Vec3))| {
        state.require_force(id, &Force::at(point, force).on_fragment(fragment))?;
        Ok(Load::at(graph, fragment, point, force))
    };
    let loads: Result<Vec<_>> = input.take::<Vec<_>>()?.into_iter().map(load).collect();
    loads.map(Load::list)
}
