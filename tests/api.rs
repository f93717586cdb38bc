//! What a game's own code relies on at compile time.

use shockfront::{
    Backend, Bond, Engine, Error, Event, Graph, Hits, Placement, Query, Scene, Snapshot, Ticket,
    World,
};

/// Builds a scene and queries it with nothing but one version of glam's types.
macro_rules! accepts {
    ($test:ident, $glam:ident) => {
        #[test]
        fn $test() -> Result<(), Error> {
            use $glam::{Quat, Vec3, Vec3A};

            let (centroid, normal) = (Vec3::X.into(), Vec3::X.into());
            let bond = Bond { a: 0, b: 1, centroid, normal, area: 1.0 };
            let mut scene = Scene::new();
            let pair = scene.add_graph(Graph::new([Vec3::ZERO, 2.0 * Vec3::X], [bond])?)?;
            let (at, turn) = (Vec3::new(5.0, 6.0, 7.0), Quat::from_rotation_y(1.0));
            let placement = Placement::at(at).with_rotation(turn);
            let object = scene.add_object(pair, placement)?;

            let face = at + turn * Vec3::X;
            assert!(Vec3::from(placement.to_world(Vec3::X)).abs_diff_eq(face, 1e-5));
            let blade = [Vec3::Y, -Vec3::Y - Vec3::Z, Vec3::Z - Vec3::Y].map(|p| face + turn * p);
            let queries = [
                Query::radial(Vec3A::from(face), 0.1, 0.2),
                Query::capsule(face - Vec3::Y, face + Vec3::Y, 0.1, 0.2),
                Query::directional(face, turn * Vec3::X, 0.1, 0.2),
                Query::swept_triangle(blade),
                Query::spread(object, at, 1.5, 2.0),
            ];
            let mut engine = Engine::new(Backend::Cpu)?;
            let hits = engine.evaluate(&scene, &queries)?;
            assert_eq!(hits.iter().filter(|hit| hit.severity > 0.999).count(), queries.len());
            Ok(())
        }
    };
}

accepts!(glam_0_32_is_accepted, glam032);
accepts!(glam_0_34_is_accepted, glam);

// An entity system's resources must be both, whatever features are on.
const _: () = {
    const fn is_send_and_sync<T: Send + Sync + 'static>() {}
    is_send_and_sync::<Engine>();
    is_send_and_sync::<World>();
    is_send_and_sync::<Scene>();
    is_send_and_sync::<Graph>();
    is_send_and_sync::<Hits>();
    is_send_and_sync::<Ticket>();
    is_send_and_sync::<Snapshot>();
    is_send_and_sync::<Event>();
    is_send_and_sync::<Error>();
    is_send_and_sync::<shockfront::Changes>();
    is_send_and_sync::<shockfront::Threads>();
    is_send_and_sync::<shockfront::Task>();

    const fn is_unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_unwind_safe::<shockfront::Config>();
    is_unwind_safe::<Scene>();
    is_unwind_safe::<Snapshot>();
};
