//! Starting and stopping.

use crate::app::{App, Services};
use crate::auth::{Auth, random_secret};
use crate::cluster::Cluster;
use crate::data_folder::DataFolder;
use crate::hosting::{self, Providers};
use crate::pipes::{PipeListener, Pipes};
use crate::{
    Config, clearing, deliveries, limits::Limits, metrics, outbound::Outbound, reading::Readers, rest, retention,
};
use axum::serve::ListenerExt;
use futures_util::future::{BoxFuture, LocalBoxFuture};
use pergola_core::names;
use pergola_rooms::room::Rooms;
use pergola_sdk::local::{Announcement, Home};
use pergola_store::{Store, StoreError};
use pergola_wire::rest::Secret;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::{io, path::PathBuf, sync::Arc, time::Duration};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle, task::TaskTracker};

/// How long a shutdown waits for clients to take their last frames.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);

/// Why a server could not start. Each reads as one line with the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error("another Pergola server is using {}; stop it, or give this one its own --data", .0.display())]
    FolderInUse(PathBuf),
    #[error("cannot write to {}: {cause}; fix its permissions, or choose another folder with --data", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{0} is already in use; stop what is listening there, or choose another address with --listen")]
    AddressInUse(SocketAddr),
    #[error("cannot listen on {address}: {cause}; choose another address with --listen")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error(
        "cannot open the database {}: {cause}; free some space if the disk is full, or else repair or restore it",
        path.display()
    )]
    Database { path: PathBuf, cause: String },
    #[error("cannot write to {}: {cause}; fix its permissions, or set PERGOLA_HOME to another folder", path.display())]
    Home { path: PathBuf, cause: io::Error },
    #[error("cannot use the PostgreSQL database: {0}; check --database-url, and that it is running")]
    Postgres(String),
    #[error("cannot set up the demo: {0}; give it a folder of its own with --data")]
    Demo(String),
}

/// A server that has its database and its port, and answers once it is [`run`](Self::run).
pub struct Server {
    app: App,
    cluster: Option<Cluster>,
    listener: TcpListener,
    pipe_listener: PipeListener,
    metrics: Option<(TcpListener, String)>,
    setup_link: Option<String>,
    _announcement: Option<Announcement>,
    _folder: DataFolder,
}

impl Server {
    pub async fn start(config: Config) -> Result<Self, StartError> {
        Self::opening(config).await
    }

    /// Boxed, here and in [`Self::serving`], or else each program that uses this library would compile most of it again.
    #[inline(never)]
    fn opening(config: Config) -> LocalBoxFuture<'static, Result<Self, StartError>> {
        Box::pin(Self::open(config))
    }

    async fn open(config: Config) -> Result<Self, StartError> {
        let folder = DataFolder::claim(&config.data)?;
        let (listener, url) = listen(config.listen).await?;
        let metrics = match config.metrics_listen {
            Some(address) => Some(listen(address).await?),
            None => None,
        };
        let broken = |error: StoreError| match config.database_url {
            Some(_) => StartError::Postgres(error.to_string()),
            None => StartError::Database { path: folder.database.clone(), cause: error.to_string() },
        };
        let store = match &config.database_url {
            Some(url) => Store::connect(url).await,
            None => Store::open(folder.create_database()?).await,
        };
        let store = store.map_err(broken)?;
        let owner_name = names::member(&config.owner_name).unwrap_or("owner");
        let installation = store.installation(owner_name, random_secret("").expose()).await.map_err(broken)?;

        let tasks = TaskTracker::new();
        let shutdown = CancellationToken::new();
        let (pipes, pipe_listener) = Pipes::new(&url);
        let providers = Providers::new(&config, store.clone());
        let app = Arc::new(Services {
            rooms: Rooms::new(store.urgent(), &installation, tasks.clone(), shutdown.clone()),
            store,
            auth: Auth::new(&installation, config.database_url.is_some()),
            limits: Limits::new(&config),
            outbound: Outbound::new(config.allow_private_addresses),
            readers: Readers::new(config.program.clone()),
            public_url: config.public_url.as_deref().unwrap_or(&url).trim_end_matches('/').to_owned(),
            own_url: url.clone(),
            pipes,
            open_registration: config.open_registration,
            tasks,
            shutdown,
            providers,
            machine_lease: Duration::from_secs(config.machine_lease.into()),
        });
        let cluster = Cluster::join(&app).await.map_err(broken)?;
        if config.demo {
            hosting::prepare_demo(&app).await.map_err(|error| StartError::Demo(error.to_string()))?;
        }
        let needs_setup = app.needs_setup().await.map_err(broken)?;
        let setup_link = needs_setup.then(|| format!("{}/#setup={}", app.public_url, app.auth.setup_code.expose()));
        let announce = |path: PathBuf| {
            let home = Home::at(&path);
            let announced = home.hide(&config.data).and_then(|()| home.announce(&url, &app.auth.owner_credential));
            announced.map_err(|cause| StartError::Home { path, cause })
        };
        let announcement = config.home.map(announce).transpose()?;
        Ok(Self {
            app,
            cluster,
            listener,
            pipe_listener,
            metrics,
            setup_link,
            _announcement: announcement,
            _folder: folder,
        })
    }

    /// Where this computer reaches the server, such as `http://127.0.0.1:8000`.
    pub fn url(&self) -> &str {
        &self.app.own_url
    }

    /// Where its metrics are served, if they are.
    pub fn metrics_url(&self) -> Option<String> {
        self.metrics.as_ref().map(|(_, url)| format!("{url}/metrics"))
    }

    /// The one-time link that sets the owner's email and password, until that is done.
    pub fn setup_link(&self) -> Option<&str> {
        self.setup_link.as_deref()
    }

    /// A link that opens the web app as the owner, until the server stops.
    pub fn owner_link(&self) -> String {
        format!("{}/#demo={}", self.app.public_url, self.owner_token().expose())
    }

    /// A token that acts as the owner until the server stops.
    pub fn owner_token(&self) -> &Secret {
        &self.app.auth.owner_credential
    }

    /// Serves until `shutdown`. Then it stores and acknowledges what it has accepted, and closes every socket.
    pub async fn run(self, shutdown: impl Future<Output = ()>) {
        let stop = CancellationToken::new();
        let serving = self.serving(stop.clone());
        let stopping = async {
            shutdown.await;
            stop.cancel();
        };
        tokio::join!(serving, stopping);
    }

    #[inline(never)]
    fn serving(self, stop: CancellationToken) -> BoxFuture<'static, ()> {
        Box::pin(self.serve(stop))
    }

    async fn serve(self, stop: CancellationToken) {
        let app = self.app;
        let stop_listening = CancellationToken::new();
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        // Given the bare router, axum would copy every route for each connection.
        let routes = rest::router(app.clone()).into_make_service();
        let stopped = || stop_listening.clone().cancelled_owned();
        let serving_pipes = axum::serve(self.pipe_listener, routes.clone()).with_graceful_shutdown(stopped());
        let _serving_pipes = AbortOnDropHandle::new(app.tasks.spawn(serving_pipes.into_future()));
        let serving = axum::serve(listener, routes).with_graceful_shutdown(stopped());
        let serving = app.tasks.spawn(serving.into_future());
        let scraping =
            self.metrics.map(|(listener, _)| axum::serve(listener, metrics::router(app.clone())).into_future());
        let _scraping = scraping.map(|scraping| AbortOnDropHandle::new(tokio::spawn(scraping)));
        let cluster = self.cluster.map(|cluster| AbortOnDropHandle::new(tokio::spawn(cluster.run(app.clone()))));
        let services = app.clone();
        let upkeep = AbortOnDropHandle::new(tokio::spawn(async move {
            let Services { store, readers, auth, .. } = &*services;
            tokio::join!(
                store.upkeep(),
                clearing::keep(&services),
                readers.keep_reading(store),
                auth.endings.keep_looking(store),
                deliveries::keep_sending(&services),
            );
        }));
        tokio::select! {
            () = stop.cancelled() => {}
            never = app.rooms.keep_time() => match never {},
            never = retention::keep(&app) => match never {},
            never = hosting::supervise(&app) => match never {},
        }
        drop(upkeep);
        stop_listening.cancel();
        app.shutdown.cancel();
        app.tasks.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, app.tasks.wait()).await.is_err() {
            tracing::debug!("some clients did not finish closing");
            serving.abort();
        }
        drop(cluster);
        tokio::time::timeout(SHUTDOWN_GRACE, app.store.resign()).await.ok();
        app.store.close().await;
    }
}

async fn listen(address: SocketAddr) -> Result<(TcpListener, String), StartError> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AddrInUse => StartError::AddressInUse(address),
        _ => StartError::Listen { address, cause },
    };
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let mut reachable = listener.local_addr().map_err(failed)?;
    match reachable.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => reachable.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => reachable.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok((listener, format!("http://{reachable}")))
}
