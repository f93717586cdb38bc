//! What can go wrong, and how a game hears of it.

use bevy::prelude::*;

/// Why a destructible, a query or a save was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The library refused it.
    #[error(transparent)]
    Library(#[from] shockfront::Error),
    /// A glTF scene could not be read or divided into fragments. The text says why.
    #[error("the scene cannot be destructible: {0}")]
    Scene(String),
    /// A model's file could not be read, imported or fractured. The text names it and says why.
    #[error("the file cannot be destructible: {0}")]
    File(String),
    /// A scene was given as a part of a kit.
    #[error("a scene cannot be a part of a kit: use `Destructible::file`")]
    SceneInKit,
    /// A recipe or a kit's function panicked as the model was built.
    #[error("the model was not built, because of a panic")]
    Panicked,
    /// Another destructible has this [`DestructibleId`](crate::DestructibleId).
    #[error("another destructible has the id {0}")]
    RepeatedId(u64),
    /// A graph has no solids to make colliders from.
    #[error("the graph has no solids")]
    NoSolids,
    /// The height to anchor below is NaN.
    #[error("the height to anchor below is not a number")]
    AnchorHeight,
    /// A destructible's scale is not finite and above zero along each axis.
    #[error("the scale {0} is not finite and above zero")]
    Scale(Vec3),
    /// A destructible's scale has changed, and not equally along each axis.
    #[error("the scale {0} has other proportions than at first: insert the `Destructible` again")]
    Stretched(Vec3),
    /// A save cannot be loaded until every destructible's scene has been.
    #[error("a destructible is still loading")]
    StillLoading,
    /// The bytes are not from [`save`](crate::save), or are truncated or altered.
    #[error("this is not a save of the plugin's, or it is damaged")]
    BadSave,
    /// A save has destructibles at these places that have not been spawned, or whose models have changed.
    #[error("the save has destructibles that the level lacks: {} of them, the first at {}", .0.len(), .0.first().unwrap_or(&Vec3::NAN))]
    NotInLevel(Vec<Vec3>),
    /// A client was asked to go back in time, which only its server can do.
    #[error("a client follows its server, and cannot load or restore")]
    OnClient,
    /// The bytes are not from the other side's plugin, are of another release, or are truncated or altered.
    #[error("this is not a message of the plugin's, or it is damaged")]
    BadMessage,
    /// The server has no client of this number.
    #[error("client {0} is not connected")]
    NotConnected(u64),
    /// The app lacks the plugin of this name.
    #[error("the app has no `{0}`")]
    NoPlugin(&'static str),
}

/// Something was refused and left out, and the rest goes on. It is also logged.
#[derive(Message, Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DestructionError {
    /// The destructible or the piece, if it is about one.
    pub entity: Option<Entity>,
    /// What was wrong.
    pub error: Error,
}

/// Logs an error, and returns it as a message to write.
pub(crate) fn logged(entity: Option<Entity>, error: impl Into<Error>) -> DestructionError {
    let error = error.into();
    match entity {
        Some(entity) => error!("{entity}: {error}"),
        None => error!("{error}"),
    }
    DestructionError { entity, error }
}
