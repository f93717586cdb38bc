//! The section for time, gravity, loads and solves. A running solve is stored as the structure that it
//! began with and its count of passes, and is run up to there again after loading.

use std::sync::Arc;

use super::bytes::{Reader, Writer, corrupt};
use super::fragment_sets::{self, FragmentSets};
use crate::error::{require_finite, require_non_negative};
use crate::scene::FragmentSet;
use crate::state::{
    Dirty, Loads, MAX_TURNS, MAX_WAITING, Pending, Running, Setting, State, StressState, TimeStep,
};
use crate::stress::{Evening, Load, Loading, MAX_ITERATIONS, SET_UP_PASSES};
use crate::{Force, ObjectId, Result, StressSettings, Unsolved};

const DIRTY: [Dirty; 3] = [Dirty::Turned, Dirty::Damaged, Dirty::Altered];

/// The settings and what is pending. It is nothing in a world that has never had them set.
pub(in crate::world) fn write_head(out: &mut Writer, state: &State, live: &Pending) {
    let (gravity, settings) = (state.statics.gravity, state.statics.settings);
    if (gravity, settings, state.time_step)
        == (None, StressSettings::default(), TimeStep::default())
    {
        return;
    }
    out.put(((gravity, settings), state.time_step.0));
    out.put(live.dirty.len() as u32);
    live.dirty.iter().for_each(|(&id, &how)| out.put((id, how as u8)));
    out.put(live.forces.len() as u32);
    for (&id, forces) in &live.forces {
        out.put(id);
        out.list(forces);
    }
    out.put(live.pushes.len() as u32);
    for (&id, pushes) in &live.pushes {
        out.put(id);
        out.list(pushes);
    }
}

pub(super) fn write(out: &mut Writer, state: &State, live: &Pending) {
    write_head(out, state, live);
    for (id, stress) in state.statics.states() {
        out.put(id);
        write_state(out, stress);
    }
}

pub(in crate::world) fn write_state(out: &mut Writer, stress: &StressState) {
    let StressState {
        waiting_since,
        turns,
        head_start,
        running,
        loading,
        bonds,
        is_stale,
        keeps_loads,
        is_on_trial,
        loads,
        evening,
        failures,
        utilisation,
        solve: _,
    } = stress;
    out.put((*waiting_since, (*turns, *head_start)));
    out.option(running.as_ref(), |out, Running { subgraph, passes }| {
        out.put(*passes);
        fragment_sets::write(
            out,
            &subgraph.clone().map_or(FragmentSet::Whole, FragmentSet::Subgraph),
        );
    });
    out.put((loading.gravity, loading.scale));
    out.list(&loading.loads);
    out.put(((*bonds, *is_stale), (*keeps_loads, *is_on_trial)));
    out.list(&loads.felt);
    out.list(&loads.fades);
    out.put(loads.waiting.len() as u32);
    loads.waiting.iter().for_each(|loads| out.list(loads));
    out.put((*evening as u8, *failures));
    out.option(*utilisation, |out, outcome| match outcome {
        Ok(utilisation) => out.put((0_u8, utilisation)),
        Err(Unsolved::NoVolumes) => out.put(1_u8),
        Err(Unsolved::ZeroArea(bond)) => out.put((2_u8, bond)),
        Err(Unsolved::OutOfRange) => out.put(3_u8),
        Err(Unsolved::NotConverged) => out.put(4_u8),
    });
}

/// Reads the whole section.
pub(super) fn read(input: &mut Reader, state: &mut State, sets: &mut FragmentSets) -> Result<()> {
    read_settings(input, state)?;
    state.time_step = TimeStep(input.take()?);
    Setting::TimeStep(state.time_step.0).validate()?;
    for (id, how) in input.take::<Vec<(_, u8)>>()? {
        require_object(state, id)?;
        state.mark_dirty(id, numbered(&DIRTY, how)?);
    }
    state.pending.forces = read_forces(input, state)?.into_iter().collect();
    for (id, pushes) in input.take::<Vec<(_, Vec<Load>)>>()? {
        require_loads(state, id, &pushes)?;
        state.pending.pushes.insert(id, pushes);
    }
    while !input.0.is_empty() {
        let id = input.take()?;
        require_object(state, id)?;
        let stress = read_state(input, state, id, sets)?;
        keep(state, id, stress)?;
    }
    Ok(())
}

fn read_state(
    input: &mut Reader,
    state: &State,
    id: ObjectId,
    sets: &mut FragmentSets,
) -> Result<StressState> {
    let (waiting_since, (turns, head_start)) = input.take()?;
    let running =
        input.option(|input| match (input.take()?, sets.read(input, state.graph_of(id)?)?) {
            (_, FragmentSet::Fragment(_)) => Err(corrupt("a solve is of one fragment")),
            (passes, fragments) => Ok(Running { subgraph: fragments.shared(), passes }),
        })?;
    let ((gravity, scale), solved): (_, Vec<_>) = input.take()?;
    let ((bonds, is_stale), (keeps_loads, is_on_trial)) = input.take()?;
    let ((felt, fades), waiting): ((Vec<_>, Vec<_>), Vec<Vec<_>>) = input.take()?;
    let waiting = waiting.into_iter().map(Arc::from).collect();
    Ok(StressState {
        waiting_since,
        turns,
        head_start,
        running,
        loading: Loading { gravity, scale, loads: solved.into() },
        bonds,
        is_stale,
        keeps_loads,
        is_on_trial,
        loads: Loads { felt: felt.into(), fades: fades.into(), waiting },
        evening: numbered(&Evening::IN_ORDER, input.take()?)?,
        failures: input.take()?,
        utilisation: read_utilisation(input)?,
        solve: None,
    })
}

pub(super) fn read_settings(input: &mut Reader, state: &mut State) -> Result<()> {
    (state.statics.gravity, state.statics.settings) = input.take()?;
    require_finite("gravity", &state.statics.gravity.unwrap_or_default())?;
    state.statics.settings.validate()
}

pub(super) fn read_forces(
    input: &mut Reader,
    state: &State,
) -> Result<Vec<(ObjectId, Vec<Force>)>> {
    let all: Vec<(_, Vec<Force>)> = input.take()?;
    for (id, forces) in &all {
        require_object(state, *id)?;
        forces.iter().try_for_each(|force| state.require_force(*id, force))?;
    }
    Ok(all)
}

pub(super) fn read_utilisation(input: &mut Reader) -> Result<Option<Result<f32, Unsolved>>> {
    input.option(|input| {
        Ok(match input.take::<u8>()? {
            0 => {
                let utilisation = input.take()?;
                require_non_negative("utilisation", utilisation)?;
                Ok(utilisation)
            }
            1 => Err(Unsolved::NoVolumes),
            2 => Err(Unsolved::ZeroArea(input.take()?)),
            3 => Err(Unsolved::OutOfRange),
            4 => Err(Unsolved::NotConverged),
            _ => return Err(corrupt("a solve has an unknown outcome")),
        })
    })
}

/// Checks an object's stress, and makes it the world's.
pub(super) fn keep(state: &mut State, id: ObjectId, stress: StressState) -> Result<()> {
    let Loads { felt, fades, waiting } = &stress.loads;
    for loads in waiting.iter().chain([felt, &stress.loading.loads]) {
        require_loads(state, id, loads)?;
    }
    let has_fades =
        fades.len() == felt.len() && fades.iter().all(|fade| (0.0..=1.0).contains(fade));
    if !has_fades || waiting.len() > MAX_WAITING {
        return Err(corrupt("a structure's loads are not as a step leaves them"));
    }
    let is_endless = |running: &Running| {
        running.passes >= SET_UP_PASSES + MAX_ITERATIONS || stress.waiting_since.is_none()
    };
    if stress.running.as_ref().is_some_and(is_endless) || stress.turns >= MAX_TURNS {
        return Err(corrupt("a solve has too many iterations"));
    }
    state.set_stress_state(id, Some(stress));
    Ok(())
}

pub(super) fn require_object(state: &State, id: ObjectId) -> Result<()> {
    match state.statics.gravity {
        Some(_) if state.scene().contains(id) => Ok(()),
        _ => Err(corrupt("a load or a solve has no object, or no gravity")),
    }
}

fn require_loads(state: &State, id: ObjectId, loads: &[Load]) -> Result<()> {
    require_object(state, id)?;
    if !loads.is_sorted_by(|a, b| a.fragment < b.fragment) {
        return Err(corrupt("a structure's loads are out of order"));
    }
    loads.iter().try_for_each(|load| {
        state.require_fragment_id(id, load.fragment)?;
        require_finite("load", [load.force, load.moment].as_flattened())
    })
}

fn numbered<T: Copy>(all: &[T], number: u8) -> Result<T> {
    all.get(usize::from(number)).copied().ok_or_else(|| corrupt("a solve has an unknown stage"))
}
