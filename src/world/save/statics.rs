//! The section for gravity, loads and solves. A running solve is stored as its count of iterations,
//! and is run up to there again after loading.

use super::bytes::{Reader, Stored, Writer, corrupt};
use crate::error::{require_finite, require_non_negative};
use crate::state::{Dirty, Pending, State, StressState};
use crate::stress::{Load, Loading, MAX_ITERATIONS, Slivers};
use crate::{Force, ObjectId, Result, StressSettings, Unsolved};

/// Gravity, the settings and what is pending. It is nothing in a world that has never had them set.
pub(in crate::world) fn write_head(out: &mut Writer, state: &State, live: &Pending) {
    let (gravity, settings) = (state.statics.gravity, state.statics.settings);
    if gravity.is_some() || settings != StressSettings::default() {
        out.put((gravity, settings));
        out.put(live.dirty.len() as u32);
        live.dirty.iter().for_each(|(&id, &how)| out.put((id, how == Dirty::Altered)));
        out.put(live.forces.len() as u32);
        for (&id, forces) in &live.forces {
            out.put(id);
            out.list(forces);
        }
    }
}

pub(super) fn write(out: &mut Writer, state: &State, live: &Pending) {
    write_head(out, state, live);
    for (id, stress) in state.statics.states() {
        out.put(id);
        stress.put(out);
    }
}

/// Reads the whole section.
pub(super) fn read(input: &mut Reader, state: &mut State) -> Result<()> {
    let (gravity, settings): (Option<[f32; 3]>, _) = input.take()?;
    (state.statics.gravity, state.statics.settings) = (gravity, settings);
    require_finite("gravity", &gravity.unwrap_or_default())?;
    state.statics.settings.validate()?;
    let require_object = |state: &State, id: ObjectId| match gravity {
        Some(_) if state.scene().contains(id) => Ok(()),
        _ => Err(corrupt("a load or a solve has no object, or no gravity")),
    };
    for (id, is_altered) in input.take::<Vec<(_, bool)>>()? {
        require_object(state, id)?;
        state.mark_dirty(id, if is_altered { Dirty::Altered } else { Dirty::Turned });
    }
    for (id, forces) in input.take::<Vec<(_, Vec<Force>)>>()? {
        require_object(state, id)?;
        forces.iter().try_for_each(|force| state.require_force(id, force))?;
        state.pending.forces.insert(id, forces);
    }
    while !input.0.is_empty() {
        let (id, stress): (_, StressState) = input.take()?;
        require_object(state, id)?;
        for &Load { fragment, point, force } in
            stress.loading.loads.iter().chain(&*stress.next_loads)
        {
            state.require_force(id, &Force::at(point, force).on_fragment(fragment))?;
        }
        state.set_stress_state(id, Some(stress));
    }
    Ok(())
}

impl Stored for StressState {
    fn put(&self, out: &mut Writer) {
        let Self {
            waiting_since,
            iterations,
            slivers,
            loading,
            keeps_loads,
            next_loads,
            failures,
            utilisation,
            solve: _,
        } = self;
        out.put((*waiting_since, (*iterations, *failures)));
        out.put((loading.gravity, (loading.scale, *keeps_loads)));
        out.put(*slivers == Slivers::Widened);
        out.list(&loading.loads);
        out.list(next_loads);
        out.option(*utilisation, |out, outcome| match outcome {
            Ok(utilisation) => out.put((0_u8, utilisation)),
            Err(Unsolved::NoVolumes) => out.put(1_u8),
            Err(Unsolved::ZeroArea(bond)) => out.put((2_u8, bond)),
            Err(Unsolved::OutOfRange) => out.put(3_u8),
            Err(Unsolved::NotConverged) => out.put(4_u8),
        });
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let (waiting_since, (iterations, failures)): (Option<u64>, _) = input.take()?;
        let (gravity, (scale, keeps_loads)) = input.take()?;
        let slivers = if input.take()? { Slivers::Widened } else { Slivers::AsGiven };
        let (loads, next_loads): (Vec<_>, Vec<_>) = input.take()?;
        let utilisation = input.option(|input| {
            Ok(match input.take::<u8>()? {
                0 => Ok(input.take()?),
                1 => Err(Unsolved::NoVolumes),
                2 => Err(Unsolved::ZeroArea(input.take()?)),
                3 => Err(Unsolved::OutOfRange),
                4 => Err(Unsolved::NotConverged),
                _ => return Err(corrupt("a solve has an unknown outcome")),
            })
        })?;
        require_non_negative("utilisation", utilisation.and_then(Result::ok).unwrap_or(0.0))?;
        if iterations >= MAX_ITERATIONS || (iterations > 0 && waiting_since.is_none()) {
            return Err(corrupt("a solve has too many iterations"));
        }
        let (loading, next_loads) =
            (Loading { gravity, scale, loads: loads.into() }, next_loads.into());
        Ok(Self {
            waiting_since,
            iterations,
            slivers,
            loading,
            keeps_loads,
            next_loads,
            failures,
            utilisation,
            solve: None,
        })
    }
}
