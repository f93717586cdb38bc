//! A thread whose floating-point mode another library has changed.
#![cfg(target_arch = "x86_64")]

use shockfront::{Backend, Config, Engine, Error, Graph, Material, Placement, Threads, World};

use crate::support::scenes::{self, Dice, chain};
use crate::support::{brute_force, engine};
use crate::{broken_bonds, hit, world_of};

const DEFAULT: u32 = 0x1f80;
const DENORMALS_ARE_ZERO: u32 = 1 << 6;
const FLUSH_TO_ZERO: u32 = 1 << 15;

fn set_mode(mode: u32) {
    // SAFETY: it only sets this thread's MXCSR, with every exception still masked.
    unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack, readonly)) };
}

#[test]
fn a_call_that_would_give_other_bits_names_the_mode_and_changes_nothing() {
    let rounding = "a rounding other than to nearest";
    let modes = [(DENORMALS_ARE_ZERO, "denormals-are-zero"), (FLUSH_TO_ZERO, "flush-to-zero")];
    for (bits, name) in modes.into_iter().chain([1, 2, 3].map(|way| (way << 13, rounding))) {
        let (mut world, object) = world_of(chain(3));
        let (save, mut reference) = (world.save().unwrap(), engine(Backend::Reference));
        let (blast, before) = ([hit(0, 10.0)], world.state_hash());
        let ticket = world.engine_mut().submit(&shockfront::Scene::new(), &blast).unwrap();
        set_mode(DEFAULT | bits);
        let outcomes = [
            world.step(&blast).map(drop),
            world.submit_step(&blast),
            world.evaluate(&blast).map(drop),
            world.engine_mut().wait(ticket).map(drop),
            reference.evaluate(world.scene(), &blast).map(drop),
            world.apply_packet(&[]).map(drop),
            world.move_object(object, Placement::IDENTITY),
            world.set_material(Material::toughness(1.0)),
            world.set_bond_material(object, 0, Material::toughness(1.0)),
            world.damage(object, 0).map(drop),
            world.contents(object).map(drop),
            world.load(&save),
            Graph::new([[0.0; 3]], []).map(drop),
        ];
        set_mode(DEFAULT);
        assert!(outcomes.iter().all(|own| *own == Err(Error::FloatMode(name))), "{outcomes:?}");
        assert_eq!(world.state_hash(), before);

        world.submit_step(&blast).unwrap();
        set_mode(DEFAULT | bits);
        let refusal = world.finish_step().map(drop);
        set_mode(DEFAULT);
        assert_eq!(refusal, Err(Error::FloatMode(name)));
        assert_eq!(broken_bonds(world.finish_step().unwrap()), [0]);
    }
}

#[test]
fn worker_threads_in_another_mode_leave_the_work_to_the_caller() {
    let threads = Threads::from_spawner(3, |task| {
        std::thread::spawn(|| {
            set_mode(DEFAULT | DENORMALS_ARE_ZERO | FLUSH_TO_ZERO | 3 << 13);
            task.run();
        });
    });
    let mut shared = Engine::new(Config::from(Backend::Cpu).with_pool(threads)).unwrap();
    let dice = &mut Dice::new(1);
    let scene = scenes::town(dice, 100, [0.0; 3], 9.0);
    let queries = scenes::batch(dice, &scene, 200);
    assert!(*shared.evaluate(&scene, &queries).unwrap() == brute_force(&scene, &queries));
    let hashes = [shared, engine(Backend::Cpu)].map(|engine| {
        let mut world = World::from_scene(engine, scene.clone());
        world.set_material(Material::toughness(30.0)).unwrap();
        world.submit_step(&queries).unwrap();
        while !world.poll_step() {
            std::thread::yield_now();
        }
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[cfg(feature = "author")]
#[test]
fn a_fracture_on_rayon_threads_in_another_mode_is_refused() {
    use shockfront::author::Fracture;

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let outcomes = pool.install(|| {
        let caller = rayon::current_thread_index();
        rayon::broadcast(|own| set_mode(DEFAULT | u32::from(Some(own.index()) != caller) << 13));
        let build = || Fracture::cuboid([1.0; 3]).with_pieces(300).build().map(drop);
        // The other thread may happen to take no item, and then the result is right.
        std::iter::repeat_with(build).take(1000).find(Result::is_err)
    });
    assert_eq!(outcomes, Some(Err(Error::FloatMode("a rounding other than to nearest"))));
}
