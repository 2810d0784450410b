//! Channels and `select!` under cancellation: nothing is lost, doubled or reordered.

use fastrand::Rng;
use wakep::chan::{self, Receiver, SendTimeoutError, Sender, TrySendError};
use wakep::sync::oneshot;
use wakep::time::{sleep, timeout};
use wakep::{select, yield_now};

use super::{Outcome, crowd, dawdle, gone, moment};
use crate::census::Token;

const EACH: usize = 200;

/// Its sender, and its place among that sender's messages.
type Message = ((usize, usize), Token);

fn channel<T>(random: &mut Rng) -> (Sender<T>, Receiver<T>) {
    random
        .choice([Some(0), Some(0), Some(1), Some(7), Some(300), None])
        .flatten()
        .map_or_else(chan::unbounded, chan::bounded)
}

/// Says whether the message went.
async fn offer(sender: &Sender<Message>, message: Message, random: &mut Rng) -> Outcome<bool> {
    let span = moment(random, 200);
    let sent = match random.u8(..64) {
        0 => Some(sender.send_blocking(message)),
        1..8 => timeout(span, sender.send(message)).await.ok(),
        8..16 => select! { sent = sender.send(message) => Some(sent), () = sleep(span) => None },
        16..20 => select! { sent = sender.send(message) => Some(sent), () = yield_now() => None },
        20..24 => match sender.send_timeout(message, span).await {
            Err(SendTimeoutError::Timeout(_)) => None,
            sent => return sent.map(|()| true).map_err(gone),
        },
        24..32 => match sender.try_send(message) {
            Err(TrySendError::Full(_)) => None,
            sent => return sent.map(|()| true).map_err(gone),
        },
        _ => Some(sender.send(message).await),
    };
    Ok(sent.transpose().map_err(gone)?.is_some())
}

/// `None` if the receive was given up.
async fn ask(
    receiver: &Receiver<Message>,
    random: &mut Rng,
) -> Option<Result<Message, chan::RecvError>> {
    let span = moment(random, 200);
    match random.u8(..64) {
        0 => Some(receiver.recv_blocking()),
        1..8 => timeout(span, receiver.recv()).await.ok(),
        8..16 => select! { got = receiver.recv() => Some(got), () = yield_now() => None },
        16..24 => futures::FutureExt::now_or_never(receiver.recv()),
        24..32 => select! { got = receiver.recv() => Some(got), default => None },
        _ => Some(receiver.recv().await),
    }
}

fn check(mut received: Vec<Vec<(usize, usize)>>, senders: usize) {
    let mut all: Vec<_> = received.drain(..).flatten().collect();
    all.sort_unstable();
    let sent = (0..senders).flat_map(|sender| (0..EACH).map(move |place| (sender, place)));
    assert!(all.iter().copied().eq(sent), "{} of {} arrived", all.len(), senders * EACH);
}

pub(super) async fn many_to_many(mut random: Rng) -> Outcome {
    let (sender, receiver) = channel(&mut random);
    let (senders, receivers) = (random.usize(1..6), random.usize(1..6));
    let sending = crowd(&mut random, senders, move |name, mut random| {
        let sender = sender.clone();
        async move {
            for place in 0..EACH {
                while !offer(&sender, ((name, place), Token::new()), &mut random).await? {}
                dawdle(&mut random).await;
            }
            Ok(())
        }
    });
    let receiving = crowd(&mut random, receivers, move |_, mut random| {
        let receiver = receiver.clone();
        async move {
            let (mut labels, mut next) = (Vec::new(), vec![0; senders]);
            loop {
                match ask(&receiver, &mut random).await {
                    Some(Ok(((name, place), _))) => {
                        assert!(place >= next[name], "a message overtook another");
                        next[name] = place + 1;
                        labels.push((name, place));
                    }
                    Some(Err(_)) => return Ok(labels),
                    None => dawdle(&mut random).await,
                }
            }
        }
    });
    sending.await?;
    check(receiving.await?, senders);
    Ok(())
}

/// Exactly one arm takes effect, with a `select!` over two channels on each end.
pub(super) async fn selects_on_both_ends(mut random: Rng) -> Outcome {
    let [(to_a, from_a), (to_b, from_b)] = [(); 2].map(|()| channel::<Message>(&mut random));
    let (senders, receivers) = (random.usize(1..4), random.usize(1..4));
    let sending = crowd(&mut random, senders, move |name, mut random| {
        let (a, b) = (to_a.clone(), to_b.clone());
        async move {
            for place in 0..EACH {
                let message = || ((name, place), Token::new());
                select! { sent = a.send(message()) => sent, sent = b.send(message()) => sent }
                    .map_err(gone)?;
                dawdle(&mut random).await;
            }
            Ok(())
        }
    });
    let receiving = crowd(&mut random, receivers, move |_, mut random| {
        let (a, b) = (from_a.clone(), from_b.clone());
        async move {
            let mut labels = Vec::new();
            loop {
                select! {
                    Ok((label, _)) = a.recv() => labels.push(label),
                    Ok((label, _)) = b.recv() => labels.push(label),
                    else => return Ok(labels),
                }
                dawdle(&mut random).await;
            }
        }
    });
    sending.await?;
    check(receiving.await?, senders);
    Ok(())
}

/// Each request to a pool thread gets its own reply.
pub(super) async fn requests(mut random: Rng) -> Outcome {
    let (sender, receiver) = channel::<(u64, oneshot::Sender<u64>)>(&mut random);
    let server = wakep::spawn_blocking(move || {
        while let Ok((question, reply)) = receiver.recv_blocking() {
            _ = reply.send(!question);
        }
    });
    crowd(&mut random, 8, move |_, mut random| {
        let sender = sender.clone();
        async move {
            for _ in 0..50 {
                let (question, (reply, answer)) = (random.u64(..), oneshot::channel());
                sender.send((question, reply)).await.map_err(gone)?;
                if random.u8(..8) > 0 {
                    assert_eq!(answer.await.map_err(gone)?, !question);
                }
            }
            Ok(())
        }
    })
    .await?;
    Ok(server.await?)
}
