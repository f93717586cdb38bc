//! Any bytes are refused, or are a level that plays the same on both host backends.
#![no_main]

use shockfront::Backend;
use shockfront::level::Level;
use shockfront_fuzz::{backends_agree, engine, save_reads_back};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(level) = Level::from_json(bytes) else { return };
    let mut world = level.world(engine(Backend::Cpu)).unwrap();
    for frame in &level.frames {
        let queries = frame.prepare(&mut world).unwrap();
        backends_agree(&mut world, &queries);
        world.step(&queries).unwrap();
        assert_eq!(world.engine_mut().take_incidents(), []);
        let mut pushes =
            world.changes().pushes().iter().flat_map(|push| [push.linear, push.angular]);
        assert!(pushes.all(|vector| vector.iter().all(|part| part.is_finite())));
    }
    save_reads_back(&mut world);
});
