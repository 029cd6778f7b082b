//! A program that is run for each reply. It reads the prompt on standard input, and its output is the answer.

use futures::StreamExt;
use mountbus_protocol::{Activity, Reason};
use mountbus_runtime::{Bus, Result};
use tokio::{io::AsyncWriteExt, time::timeout};
use tokio_util::io::ReaderStream;
use uuid::Uuid;

use super::{
    launch::{self, launch},
    process::Job,
    script::{self, Followed},
    state::Shown,
};
use crate::config::programs::Profile;

/// The program's own session.
pub struct Binding {
    id: Uuid,
    followed: Followed,
}

pub async fn run(bus: &Bus, job: &Job, binding: &mut Option<Binding>, shown: &Shown) -> Result<Reason> {
    let (name, program, messages) = (&job.model.provider, &*job.program, &job.completion.messages);
    // After a failure, nobody knows how much of the conversation it has.
    let resumed = binding.take().and_then(|bound| Some((bound.id, bound.followed.news(messages)?)));
    let (id, args, prompt) = match resumed {
        Some((id, news)) => (id, program.resume_args.as_ref().unwrap_or(&program.args), script::latest(news)),
        None => (Uuid::new_v4(), &program.args, script::in_full(messages)),
    };
    let fill = |arg: &String| arg.replace("{session}", &id.to_string()).replace("{model}", &job.model.model);
    if job.model.model.starts_with('-') {
        return Err(launch::failure(name, "cannot be given a model whose name starts with -"));
    }
    let (mut launched, mut input, output) =
        launch(bus, name, program, &args.iter().map(fill).collect::<Vec<_>>()).await?;
    shown.seen.lock().pid = launched.child.process.id();
    if messages.iter().any(|message| !message.images.is_empty()) {
        job.say(Activity::notice(format!("The program `{name}` is not shown images."))).await;
    }

    // It ends with the program, which need not read it all.
    tokio::spawn(async move { input.write_all(prompt.as_bytes()).await });
    let read = async {
        let (mut chunks, mut decoder) = (ReaderStream::new(output), encoding_rs::UTF_8.new_decoder());
        let mut is_last = false;
        while !is_last {
            let chunk = timeout(job.patience(), chunks.next()).await?.and_then(|chunk| chunk.ok());
            is_last = chunk.is_none();
            let chunk = chunk.unwrap_or_default();
            let mut text =
                String::with_capacity(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
            _ = decoder.decode_to_string(&chunk, &mut text, is_last);
            if !text.is_empty() {
                job.say(Activity::Token { text }).await;
            }
        }
        timeout(job.patience(), launched.child.process.wait()).await
    };
    let ended = tokio::select! {
        () = job.activity.closed() => return Ok(Reason::Cancelled),
        ended = read => ended.map_err(|_| launch::silent(name, program))?,
    };
    if !ended.is_ok_and(|status| status.success()) {
        return Err(launched.obituary().await);
    }
    *binding = (program.profile == Profile::SessionBoundCommand)
        .then(|| Binding { id, followed: Followed::all_of(messages) });
    Ok(Reason::Complete)
}
