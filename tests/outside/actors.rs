fn main() -> mountbus_runtime::Result<()> {
    let runtime = mountbus_runtime::Runtime::start()?;
    runtime.block_on(runtime.bus().expose("app.version").value("1.4.2"))?;
    let shown = runtime.bus().ask("app.version", mountbus_runtime::protocol::builtin::SNAPSHOT, ());
    println!("{:?}", runtime.block_on(shown)?.snapshot_tree.state);
    Ok(())
}
