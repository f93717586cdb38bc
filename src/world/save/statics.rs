//! The section for gravity, loads and solves. A running solve is stored as its count of iterations,
//! and is run up to there again after loading.

use super::bytes::{Reader, Stored, Writer, corrupt};
use crate::error::{require_finite, require_non_negative};
use crate::stress::{Load, Loading, MAX_ITERATIONS, Slivers};
use crate::world::pending::Pending;
use crate::world::state::State;
use crate::world::statics::{Disturbance, Standing};
use crate::{Force, ObjectId, Result, StressSettings, Unsolved};

/// All but the standings. It is nothing for a world that has no use for it.
pub(in crate::world) fn write_head(out: &mut Writer, state: &State, live: &Pending) {
    let (gravity, settings) = (state.statics.gravity, state.statics.settings);
    if gravity.is_some() || settings != StressSettings::default() {
        out.put((gravity, (settings.budget, settings.push_time)));
        out.put(live.disturbed.len() as u32);
        live.disturbed.iter().for_each(|(&id, &how)| out.put((id, how == Disturbance::Altered)));
        out.put(live.forces.len() as u32);
        for (&id, forces) in &live.forces {
            out.put(id);
            out.list(forces);
        }
    }
}

pub(super) fn write(out: &mut Writer, state: &State, live: &Pending) {
    write_head(out, state, live);
    for (id, own) in state.statics.standings() {
        out.put(id);
        own.put(out);
    }
}

/// Reads the whole section.
pub(super) fn read(input: &mut Reader, state: &mut State) -> Result<()> {
    let (gravity, (budget, push_time)): (Option<[f32; 3]>, _) = input.take()?;
    (state.statics.gravity, state.statics.settings) =
        (gravity, StressSettings { budget, push_time });
    require_finite("gravity", &gravity.unwrap_or_default())?;
    state.statics.settings.validate()?;
    let require_object = |state: &State, id: ObjectId| match gravity {
        Some(_) if state.scene.contains(id) => Ok(()),
        _ => Err(corrupt("a load or a solve has no object, or no gravity")),
    };
    for (id, is_altered) in input.take::<Vec<(_, bool)>>()? {
        require_object(state, id)?;
        state.disturb(id, if is_altered { Disturbance::Altered } else { Disturbance::Turned });
    }
    for (id, forces) in input.take::<Vec<(_, Vec<Force>)>>()? {
        require_object(state, id)?;
        forces.iter().try_for_each(|force| state.require_force(id, force))?;
        state.pending.forces.insert(id, forces);
    }
    while !input.0.is_empty() {
        let (id, own): (_, Standing) = input.take()?;
        require_object(state, id)?;
        for &Load { fragment, point, force } in own.loading.loads.iter().chain(&*own.next_loads) {
            state.require_force(id, &Force::at(point, force).on_fragment(fragment))?;
        }
        state.statics.set(id, Some(own));
    }
    Ok(())
}

impl Stored for Standing {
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
        out.option(*utilisation, |out, own| match own {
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
