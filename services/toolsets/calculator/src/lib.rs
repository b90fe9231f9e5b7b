//! A calculator: the worked example of state in a session.
