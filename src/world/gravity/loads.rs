//! Gravity and loads, and how near they bring a structure to failing.

use crate::math::float_mode;
use crate::state::{Request, Setting};
use crate::{Error, Force, ObjectId, Result, StressSettings, Unsolved, World};

impl World {
    /// Makes structures carry their weight and their [loads](Self::apply_force), and collapse when
    /// they cannot. With `None`, the default, nothing is solved.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Event, Failure, Graph, Material, Placement, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let bond = Bond { a: 0, b: 1, centroid: [0.0, -0.5, 0.0], normal: [0.0, 1.0, 0.0], area: 0.001 };
    /// let lamp = Graph::new([[0.0; 3], [0.0, -1.0, 0.0]], [bond])?.with_volumes([1.0; 2])?;
    /// let lamp = world.add_graph(lamp.with_anchors([0])?)?;
    /// let object = world.add_object(lamp, Placement::IDENTITY)?;
    /// world.set_material(Material::CONCRETE)?;
    /// world.set_gravity(Some([0.0, -9.81, 0.0]))?;
    /// let torn = Event::BondOverloaded { object, bond: 0, failure: Failure::Tension };
    /// assert!(world.step(&[])?.contains(&torn));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// It is not finite.
    pub fn set_gravity(&mut self, gravity: Option<[f32; 3]>) -> Result<()> {
        self.set(Setting::Gravity(gravity))?;
        self.follow_rubble_settings();
        Ok(())
    }

    /// The [gravity](Self::set_gravity), if it has any.
    pub fn gravity(&self) -> Option<[f32; 3]> {
        self.state.statics.gravity
    }

    /// Sets how later steps solve structures.
    ///
    /// # Errors
    /// `push_time` is not above zero.
    pub fn set_stress_settings(&mut self, settings: StressSettings) -> Result<()> {
        self.set(Setting::Stress(settings))
    }

    /// Applies a force to an object throughout the next step: call it in every step for a weight. On an
    /// object with no anchor, it is balanced by the object's own inertia. A force that names a fragment
    /// goes to whichever [piece has it](Self::fragment_holder).
    ///
    /// The load follows the force with a lag of [`push_time`](StressSettings::push_time), so one step's
    /// force counts as its impulse. A load that breaks bonds stays until the crack has run through.
    ///
    /// # Errors
    /// The world has no gravity, the handle is stale, a number is not finite, or the graph has no
    /// such fragment.
    pub fn apply_force(&mut self, object: ObjectId, force: Force) -> Result<()> {
        float_mode::require_default()?;
        self.state.require_gravity()?;
        let placement = self.scene().placement(object)?;
        force.validate()?;
        self.state.require_force(object, &force.in_space_of(&placement))?;
        self.state.request(Request::Load { object, force, placement });
        Ok(())
    }

    /// [`Self::apply_force`] for a contact: the vector is an impulse, which acts over one [time step](Self::time_step).
    ///
    /// # Errors
    /// As for [`Self::apply_force`].
    pub fn apply_impulse(&mut self, object: ObjectId, impulse: Force) -> Result<()> {
        let force = impulse.force.map(|part| part / self.time_step());
        self.apply_force(object, Force { force, ..impulse })
    }

    /// How near an object was to failing when it was last solved: the greatest of its bonds' stresses
    /// over their strengths. It is `None` before that, and for an object that nothing stresses or whose
    /// strengths are all infinite.
    ///
    /// # Errors
    /// The handle is stale, or the object [could not be solved](Error::Unsolved).
    pub fn utilisation(&self, object: ObjectId) -> Result<Option<f32>> {
        self.scene().object(object)?;
        let latest = self.state.statics.get(object).and_then(|stress| stress.utilisation);
        latest.transpose().map_err(|reason| Error::Unsolved(object, reason))
    }

    /// The objects that stand only because their last solve gave no answer, ascending, each with the reason.
    pub fn unsolved(&self) -> impl Iterator<Item = (ObjectId, Unsolved)> {
        self.state
            .statics
            .states()
            .filter_map(|(id, stress)| Some((id, stress.utilisation?.err()?)))
    }

    /// Whether a step with no query would do nothing: nothing is pending, every structure has been
    /// solved as it is now or is [listed](Self::unsolved), and every load has faded away.
    pub fn is_at_rest(&self) -> bool {
        self.state.is_at_rest()
    }
}
