//! Opening a GPU without holding up the game or disturbing it.

use std::pin::pin;
use std::task::{Context, Waker};

use shockfront::gpu::{Gpu, GpuOptions};

use crate::device::{engine_on, turn};
use crate::support::scenes;

/// Requires that the first poll returns with the work still to do.
fn finish(opening: impl Future<Output = shockfront::Result<Gpu>> + Send) -> Gpu {
    let mut opening = pin!(opening);
    // Opening submits work, so on another thread it cannot end in here.
    shockfront::gpu::wgpu30::without_submissions(|| {
        assert!(opening.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    });
    pollster::block_on(opening).unwrap()
}

#[test]
fn a_gpu_opens_without_blocking_on_its_own_device_or_the_games() {
    let Some(turn) = turn() else { return };
    let ((device, queue), options) = (turn.game_device(Default::default()), GpuOptions::default());
    let opened = finish(Gpu::open_async(&options));
    for gpu in [opened, finish(Gpu::from_wgpu30_async(device, queue, &options))] {
        assert_eq!(gpu.adapter(), turn.gpu.adapter());
        let mut engine = engine_on(gpu);
        assert_eq!(scenes::golden_hash(&mut engine), scenes::GOLDEN_HASH);
        assert_eq!(engine.take_incidents(), []);
    }
}

#[cfg(target_os = "linux")]
mod opengl {
    use std::process::Command;

    use khronos_egl as egl;
    use shockfront::gpu::{Gpu, GpuOptions, devices};
    use shockfront::{Backend, Engine};

    use crate::device::turn;

    const IS_GAME: &str = "SHOCKFRONT_TEST_IS_GAME";
    const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

    /// The game is a process of its own, in which nothing else keeps the EGL display open.
    #[test]
    fn a_games_opengl_context_is_untouched() {
        if std::env::var_os(IS_GAME).is_some() {
            return be_the_game();
        }
        // That the tests run on OpenGL shows that there is a driver for it.
        let Some(_turn) = turn().filter(|turn| turn.gpu.adapter().api == "gl") else { return };
        for names_opengl in [false, true] {
            let mut game = Command::new(std::env::current_exe().unwrap());
            game.args(["--exact", std::thread::current().name().unwrap()]).env(IS_GAME, "1");
            if !names_opengl {
                game.env_remove("WGPU_BACKEND");
            }
            let output = game.output().unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success() && report.contains("1 passed"), "{report}");
        }
    }

    fn be_the_game() {
        // SAFETY: this is the system's EGL.
        let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }.unwrap();
        let (native, none) = (egl::DEFAULT_DISPLAY, [egl::ATTRIB_NONE]);
        // SAFETY: the surfaceless platform takes the default display.
        let display = unsafe { egl.get_platform_display(PLATFORM_SURFACELESS, native, &none) };
        let display = display.unwrap();
        egl.initialize(display).unwrap();
        let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE];
        let config = egl.choose_first_config(display, &wanted).unwrap().unwrap();
        let version = [egl::CONTEXT_CLIENT_VERSION, 2, egl::NONE];
        let context = egl.create_context(display, config, None, &version).unwrap();
        egl.make_current(display, None, None, Some(context)).unwrap();

        let calls: [fn(); 3] = [
            || _ = Engine::new(Backend::Auto).unwrap(),
            || assert!(devices(&GpuOptions::default()).iter().any(|one| one.adapter.api == "gl")),
            || _ = Gpu::open(&GpuOptions::default().with_opengl(false)),
        ];
        for call in calls {
            call();
            assert_eq!(egl.get_current_context(), Some(context));
            egl.query_context(display, context, egl::CONFIG_ID).unwrap();
        }
    }
}
