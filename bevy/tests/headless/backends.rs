//! The choice of backend.

use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use bevy_shockfront::shockfront::Backend;

use crate::game::*;

fn blast(game: &mut Game) -> Vec<(u32, Vec3)> {
    game.spawn(wall());
    game.send(Blast::new(Vec3::new(0.5, 0.3, 0.3), 1.0, 8000.0));
    let breaks =
        Vec::from_iter(game.heard().iter().map(|own: &BondBroken| (own.bond, own.position)));
    assert!(!breaks.is_empty() && !game.all::<PieceOf>().is_empty());
    breaks
}

/// It needs an adapter, which may be a software one.
#[cfg(feature = "gpu")]
#[test]
fn a_gpu_breaks_what_the_cpu_does() {
    let mut game = Game::on(Backend::Gpu, |_| {});
    assert_eq!(blast(&mut game), blast(&mut Game::new()));
    assert_eq!((game.errors(), game.destruction().engine().backend()), (vec![], Backend::Gpu));
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_backend_that_cannot_start_is_an_error_and_the_cpu_takes_over() {
    let mut game = Game::on(Backend::Gpu, |_| {});
    assert_eq!(game.errors().len(), 1);
    assert_eq!(blast(&mut game), blast(&mut Game::new()));
}

#[test]
fn the_default_backend_is_the_cpu() {
    let mut game = Game::of(ShockfrontPlugin::default(), |_| {});
    assert_eq!(game.destruction().engine().backend(), Backend::Cpu);
}
