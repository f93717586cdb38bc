// An object's record in `tables`. It stays there until the object moves or changes, and starts with
// the translation.

const OBJECT_ROTATION = 3u;
const OBJECT_SCALE = 7u;
const OBJECT_PAGE = 8u;
const OBJECT_GRAPH = 9u;
// Only an object that takes damage has the rest: a `DamageTarget`, a `Scaling`, and where a
// `Breakable`'s tables are.
const OBJECT_DAMAGE = 10u;
const OBJECT_SCALING = 18u;
const OBJECT_ANCHORS = 20u;
const OBJECT_IDS_BY_PLACE = 21u;
