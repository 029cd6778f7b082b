//! Prints `schema.json`. `scripts/generate` runs this.

fn main() {
    println!("{:#}", mountbus_protocol::schema::document().as_value());
}
