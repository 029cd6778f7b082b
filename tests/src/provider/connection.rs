//! Just enough HTTP/1.1 to control every byte of a response.

use std::{io, sync::Arc};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    time::sleep,
};

use super::{End, Format, Received, Script, Shared, script::Step};

pub async fn serve(connection: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let (reader, mut writer) = connection.into_split();
    let mut reader = BufReader::new(reader);
    loop {
        let (place, script) = shared.receive(read_request(&mut reader).await?);
        let end = tokio::select! {
            biased;
            end = play(script, &mut writer) => end.unwrap_or(End::ClosedByClient),
            // A client sends nothing while it waits, so this is the end of its connection.
            _ = reader.fill_buf() => End::ClosedByClient,
        };
        shared.received.send_modify(|received| received[place].end = Some(end));
        if end != End::Finished {
            return Ok(());
        }
    }
}

async fn read_request(reader: &mut BufReader<OwnedReadHalf>) -> io::Result<Received> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head).map_err(io::Error::other)?;
    let header = |name: &str| {
        let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        Some(String::from_utf8_lossy(header.value).into_owned())
    };
    let mut body = vec![0; header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body).await?;
    let line = format!("{} {}", request.method.unwrap_or_default(), request.path.unwrap_or_default());
    let key = match Format::of(&line) {
        _ if line.contains("pageSize") => header("x-goog-api-key"),
        Some(Format::Gemini) => header("x-goog-api-key"),
        Some(Format::Messages) => header("anthropic-version").and(header("x-api-key")),
        _ => header("authorization").and_then(|value| value.strip_prefix("Bearer ").map(Into::into)),
    };
    Ok(Received {
        line,
        key,
        authorization: header("authorization"),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        end: None,
    })
}

async fn play(Script { status, headers, steps, .. }: Script, writer: &mut OwnedWriteHalf) -> io::Result<End> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {status} Scripted\r\nTransfer-Encoding: chunked\r\n{headers}\r\n");
    writer.write_all(head.as_bytes()).await?;
    for step in steps {
        match step {
            // An empty chunk would end the body.
            Step::Write(bytes) if bytes.is_empty() => {}
            Step::Write(bytes) => {
                writer
                    .write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), &bytes, b"\r\n"].concat())
                    .await?;
            }
            Step::Wait(gate) => gate.opened().await,
            Step::Pause(length) => sleep(length).await,
            Step::Disconnect => return Ok(End::Disconnected),
        }
    }
    writer.write_all(b"0\r\n\r\n").await?;
    Ok(End::Finished)
}
