use std::{io, sync::Arc};

use reqwest::Url;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch::Sender,
};

/// A stretch of network that can fail. It relays connections on loopback.
#[derive(Clone, Default)]
pub struct Link(Arc<Faults>);

#[derive(Default)]
struct Faults {
    is_down: Sender<bool>,
    /// How many more bytes pass before a connection is cut.
    fuse: Sender<Option<usize>>,
}

impl Link {
    /// The URL that reaches `url` over this link.
    pub async fn to(&self, url: &str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = Url::parse(url).unwrap().port().unwrap();
        let relayed = format!(":{}", listener.local_addr().unwrap().port());
        let link = self.clone();
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(link.clone().relay(near, port));
            }
        });
        url.replace(&format!(":{port}"), &relayed)
    }

    /// While it is down nothing passes and nothing is closed. What was sent arrives late.
    pub fn set_down(&self, is_down: bool) {
        self.0.is_down.send_replace(is_down);
    }

    /// Lets `bytes` more pass, and then closes the connection that carries the next one.
    pub async fn cut_after(&self, bytes: usize) {
        self.0.fuse.send_replace(Some(bytes));
        self.0.fuse.subscribe().wait_for(Option::is_none).await.unwrap();
    }

    async fn relay(self, mut near: TcpStream, port: u16) -> io::Result<()> {
        let mut far = TcpStream::connect(("127.0.0.1", port)).await?;
        near.set_nodelay(true).and(far.set_nodelay(true))?;
        let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
        tokio::try_join!(self.pump(from_near, to_far), self.pump(from_far, to_near)).map(drop)
    }

    async fn pump(&self, mut from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> io::Result<()> {
        let (mut buffer, mut is_down) = (vec![0; 64 * 1024], self.0.is_down.subscribe());
        loop {
            let read = from.read(&mut buffer).await?;
            if *is_down.borrow() {
                is_down.wait_for(|is_down| !is_down).await.unwrap();
            }
            if read == 0 {
                return to.shutdown().await;
            }
            let passing = self.burn(read);
            to.write_all(&buffer[..passing]).await?;
            if passing < read {
                return Err(io::ErrorKind::ConnectionReset.into());
            }
        }
    }

    /// How many of `bytes` the fuse lets pass.
    fn burn(&self, bytes: usize) -> usize {
        let mut passing = bytes;
        self.0.fuse.send_if_modified(|fuse| {
            let Some(left) = *fuse else { return false };
            (passing, *fuse) = (left.min(bytes), left.checked_sub(bytes));
            true
        });
        passing
    }
}
