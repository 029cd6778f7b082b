//! The routing suite. The same files run for each way that a caller and its actor can be apart.

mod site;

macro_rules! suite {
    ($way:ident) => {
        #[path = "."]
        #[allow(clippy::duplicate_mod)]
        mod $way {
            use super::site::$way as start;

            mod calls;
            mod cancellation;
            mod streams;
        }
    };
}

suite!(in_process);
suite!(over_a_socket);
suite!(over_nats);
