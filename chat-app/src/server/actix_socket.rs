//! A WebSocket in actix-web. It uses the codec and not actix-ws, whose buffers cannot be counted or given back.

use std::{
    convert::Infallible,
    mem,
    task::{Poll, ready},
};

use actix_http::ws::{self, CloseCode, Codec, Frame, Item, OpCode, Parser, ProtocolError};
use actix_web::{HttpRequest, HttpResponse, body::BodyStream, http::header, rt, web};
use bytes::{Bytes, BytesMut};
use futures::{Stream, StreamExt, stream};
use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::codec::Decoder;

use super::{
    Site,
    guard::Admission,
    message::MAX_READ_BYTES,
    share::Held,
    socket::{self, Framework, Outgoing, PROTOCOL, Received, UNSENT_FRAMES},
};

/// actix-web copies what it is to write, so a large answer is given to it in pieces.
pub const PIECE_BYTES: usize = 64 << 10;

struct Actix;

impl Framework for Actix {
    fn spawn(tasks: &mut JoinSet<()>, task: impl Future<Output = ()> + Send + 'static) {
        tasks.spawn_local(task);
    }
}

pub fn open(
    site: Site,
    link: Admission,
    request: &HttpRequest,
    body: web::Payload,
    names_protocol: bool,
) -> actix_web::Result<HttpResponse> {
    let mut response = ws::handshake(request.head())?;
    if names_protocol {
        response.insert_header((header::SEC_WEBSOCKET_PROTOCOL, PROTOCOL));
    }
    let ((peer, unsent), messages) = (mpsc::channel(UNSENT_FRAMES), read(body, link.seat.hold()));
    rt::spawn(async move { socket::serve::<Actix>(&site.0, link, peer, messages).await });
    let written = BodyStream::new(write(unsent).map(Ok::<_, Infallible>));
    Ok(HttpResponse::from(response.body(written)).map_into_boxed_body())
}

fn write(mut unsent: mpsc::Receiver<Outgoing>) -> impl Stream<Item = Bytes> {
    let (mut rest, mut is_closed) = (Bytes::new(), false);
    stream::poll_fn(move |cx| {
        let (mut wire, mut opcode) = (BytesMut::new(), OpCode::Continue);
        if rest.is_empty() {
            let next = if is_closed { None } else { ready!(unsent.poll_recv(cx)) };
            (rest, opcode) = match next {
                Some(Outgoing::Frame(frame)) => (frame, OpCode::Text),
                Some(Outgoing::Pong(ping)) => (ping, OpCode::Pong),
                Some(Outgoing::Close(code)) => {
                    is_closed = true;
                    Parser::write_close(&mut wire, Some(CloseCode::from(code).into()), false);
                    return Poll::Ready(Some(wire.freeze()));
                }
                None => return Poll::Ready(None),
            };
        }
        let piece = rest.split_to(rest.len().min(PIECE_BYTES));
        Parser::write_message(&mut wire, piece, opcode, rest.is_empty(), false);
        Poll::Ready(Some(wire.freeze()))
    })
}

fn read(mut body: web::Payload, mut held: Held) -> impl Stream<Item = Received> {
    let mut reader = Reader {
        codec: Codec::new().max_size(MAX_READ_BYTES),
        buffer: BytesMut::new(),
        fragments: Some(Vec::new()),
    };
    stream::poll_fn(move |cx| {
        loop {
            if let Some(message) = reader.next() {
                held.shrink_to(reader.bytes());
                return Poll::Ready(Some(message));
            } else if let Err(full) = held.resize(reader.bytes()) {
                if reader.arrived() > PIECE_BYTES {
                    return Poll::Ready(Some(Received::NoRoom(full)));
                }
                // A small frame that two reads have cut in half is refused by its id, or may be a `$cancel`.
                reader.compact();
            }
            match ready!(body.poll_next_unpin(cx)) {
                Some(Ok(bytes)) => reader.buffer.extend_from_slice(&bytes),
                Some(Err(_)) | None => return Poll::Ready(None),
            }
        }
    })
}

struct Reader {
    codec: Codec,
    buffer: BytesMut,
    /// The message so far. Absent while the rest of one that is too large is passed over.
    fragments: Option<Vec<u8>>,
}

impl Reader {
    /// The codec makes room for a whole fragment as soon as it knows the length.
    fn bytes(&self) -> usize {
        self.buffer.capacity() + self.fragments.as_ref().map_or(0, Vec::len)
    }

    fn arrived(&self) -> usize {
        self.buffer.len() + self.fragments.as_ref().map_or(0, Vec::len)
    }

    fn compact(&mut self) {
        self.buffer = BytesMut::from(&self.buffer[..]);
    }

    fn next(&mut self) -> Option<Received> {
        loop {
            let before = self.buffer.len();
            let decoded = self.codec.decode(&mut self.buffer);
            let taken = before - self.buffer.len();
            // What remains would keep the whole of a large buffer alive.
            if self.buffer.is_empty() || taken > PIECE_BYTES {
                self.compact();
            }
            let message = match decoded.transpose()? {
                Ok(Frame::Text(frame) | Frame::Binary(frame)) => Some(Received::Frame(frame)),
                Ok(Frame::Continuation(Item::FirstText(piece) | Item::FirstBinary(piece))) => {
                    self.fragments = Some(Vec::new());
                    self.add(&piece)
                }
                Ok(Frame::Continuation(Item::Continue(piece))) => self.add(&piece),
                Ok(Frame::Continuation(Item::Last(piece))) => self
                    .add(&piece)
                    .or_else(|| Some(Received::Frame(mem::take(self.fragments.as_mut()?).into()))),
                Ok(Frame::Ping(ping)) => Some(Received::Ping(Bytes::copy_from_slice(&ping))),
                Ok(Frame::Pong(_)) => None,
                Ok(Frame::Close(_)) => Some(Received::Close),
                // The codec cannot pass over a length that no frame may have.
                Err(ProtocolError::Overflow) if taken > 0 => {
                    self.fragments = None;
                    Some(Received::TooLarge)
                }
                Err(_) => Some(Received::Broken),
            };
            if message.is_some() {
                return message;
            }
        }
    }

    fn add(&mut self, piece: &[u8]) -> Option<Received> {
        let fragments = self.fragments.as_mut()?;
        fragments.extend_from_slice(piece);
        self.fragments.take_if(|fragments| fragments.len() > MAX_READ_BYTES).map(|_| Received::TooLarge)
    }
}
