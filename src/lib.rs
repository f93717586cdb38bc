//! Destruction queries.
