//! What a fight, a collapse and one chip cost, with no clients: `cargo run --release --example cost [HOUSES [SECONDS]]`.

mod town;

use std::time::Duration;

use bevy::prelude::*;
use bevy_shockfront::prelude::*;
use town::{Record, Town, mean};

/// The main thread's processor time for some updates, in ms. Between them a game would be rendering.
fn main_thread_ms(app: &mut App) -> f64 {
    let start = cpu_time::ThreadTime::now();
    for _ in 0..3 {
        app.update();
        std::thread::sleep(Duration::from_millis(10));
    }
    start.elapsed().as_secs_f64() * 1e3
}

/// What the first bullet to take a brick out of a house adds: the median over ten houses.
fn chip_ms(town: &Town) -> f64 {
    let mut chips = Vec::from_iter((0..10).map(|_| {
        let mut app = town.app(ShockfrontPlugin::default());
        town.settle(&mut app);
        main_thread_ms(&mut app);
        let idle = mean(&[(); 4].map(|()| main_thread_ms(&mut app)));
        let fragments = |app: &mut App| {
            let mut bodies = app.world_mut().query::<&DestructibleBody>();
            bodies.iter(app.world()).map(|body| body.fragments().len()).max()
        };
        let before = fragments(&mut app);
        app.world_mut().write_message(Town::shot(0, 0, Vec2::new(3.3, 4.2)));
        let chip = main_thread_ms(&mut app) - idle;
        assert!(fragments(&mut app) < before, "the shot must chip the house");
        chip
    }));
    chips.sort_by(f64::total_cmp);
    chips[chips.len() / 2]
}

fn main() -> Result {
    let mut town = Town::from_arguments()?;
    let (mut app, mut record) = (town.app(ShockfrontPlugin::default()), Record::default());
    town.settle(&mut app);
    for step in 0..town.steps {
        town.attack(app.world_mut(), step);
        record.update(&mut app);
    }
    drop(app);
    let [fight_ms, collapse_ms] = town.phases(&record);
    town.houses = 1;
    let summary = serde_json::json!({
        "most_entities": record.most_entities,
        "most_awake_bodies": record.most_awake_bodies,
        "fight_tick_ms": fight_ms,
        "collapse_tick_ms": collapse_ms,
        "chip_ms": chip_ms(&town),
    });
    println!("{summary}");
    Ok(())
}
