use std::{net::SocketAddr, path::PathBuf};

use anyhow::Context;
use clap::{Args, CommandFactory, Parser, Subcommand};
use figment::{Figment, providers::Serialized};

use crate::{
    commands::{
        call, events, import,
        operator::{keys, records, tenants},
        probe, prompts, stdio,
    },
    dev,
    serve::{self, Role},
    settings::{DEFAULTS, Settings},
};

/// A clustered, multi-tenant MCP service for geographic events.
#[derive(Parser)]
#[command(name = "geomcp", version)]
pub struct Cli {
    /// A TOML file of settings; `geomcp defaults` prints them all
    #[arg(long, global = true, env = "GEOMCP_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run roles against an existing Postgres and NATS
    Serve(Serving),
    /// Start a private Postgres and NATS, load sample events, and serve
    Dev {
        #[command(flatten)]
        serving: Serving,
        /// Where the data and dev.env are kept
        #[arg(long, default_value = ".geomcp", value_name = "DIR")]
        data_dir: PathBuf,
    },
    /// Apply the database migrations
    Migrate,
    /// Manage tenants
    Tenant(tenants::Arguments),
    /// Manage API keys
    Key(keys::Arguments),
    /// Show calls by tenant, key, tool and hour; this month's unless told otherwise
    Usage(records::UsageArguments),
    /// Show who did what, newest first
    Audit(records::AuditArguments),
    /// Load events from a file or a URL
    Import(import::Arguments),
    /// Manage events
    #[command(subcommand)]
    Events(events::EventsCommand),
    /// Manage prompt templates
    #[command(subcommand)]
    Prompts(prompts::PromptsCommand),
    /// Call a tool and print its result as JSON
    Call(call::Arguments),
    /// Check a running service with a call, and a stream that is resumed on another edge
    Probe(probe::Arguments),
    /// Bridge an MCP client on standard input and output to GEOMCP_URL
    Stdio,
    /// Print every setting with its default
    Defaults,
    /// Print completions for a shell
    Completions {
        /// The shell that will load them
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
struct Serving {
    /// The roles to run [default: all]
    #[arg(value_name = "ROLE")]
    roles: Vec<Role>,
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The toolsets that a worker runs [default: all but `faults`]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    toolsets: Option<Vec<String>>,
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        let settings: Settings =
            geomcp_runtime::load_settings(DEFAULTS, self.config.as_deref(), self.command.flags())?;
        geomcp_runtime::init_logging(&settings.log, settings.log_format)
            .context("bad log filter")?;
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        if settings.threads > 1 {
            runtime = tokio::runtime::Builder::new_multi_thread();
            runtime.worker_threads(settings.threads);
        }
        let runtime = runtime.enable_all().build()?;
        let result = runtime.block_on(self.command.run(settings));
        // A read of standard input may still be blocking a thread.
        runtime.shutdown_background();
        result
    }
}

impl Command {
    fn flags(&self) -> Figment {
        let mut flags = Figment::new();
        if let Self::Serve(serving) | Self::Dev { serving, .. } = self {
            if let Some(listen) = serving.listen {
                flags = flags.merge(Serialized::default("listen", listen));
            }
            if let Some(toolsets) = &serving.toolsets {
                flags = flags.merge(Serialized::default("worker.toolsets", toolsets));
            }
        }
        flags
    }

    async fn run(self, settings: Settings) -> anyhow::Result<()> {
        match self {
            Self::Serve(Serving { roles, .. }) => {
                exporting(settings.metrics_listen, &roles.clone(), serve::run(settings, roles))
                    .await
            }
            Self::Dev { serving: Serving { roles, .. }, data_dir } => {
                let listen = settings.metrics_listen;
                exporting(listen, &roles.clone(), dev::run(settings, roles, &data_dir)).await
            }
            Self::Migrate => geomcp_db::migrate(&settings.database).await.context("cannot migrate"),
            Self::Tenant(arguments) => tenants::run(&settings, arguments).await,
            Self::Key(arguments) => keys::run(&settings, arguments).await,
            Self::Usage(arguments) => records::usage(&settings, arguments).await,
            Self::Audit(arguments) => records::audit(&settings, arguments).await,
            Self::Import(arguments) => import::run(&settings, arguments).await,
            Self::Events(command) => command.run(&settings).await,
            Self::Prompts(command) => command.run(&settings).await,
            Self::Call(arguments) => call::run(&settings, arguments).await,
            Self::Probe(arguments) => probe::run(settings, arguments).await,
            Self::Stdio => stdio::run(&settings).await,
            Self::Completions { shell } => {
                clap_complete::generate(
                    shell,
                    &mut Cli::command(),
                    "geomcp",
                    &mut std::io::stdout(),
                );
                Ok(())
            }
            Self::Defaults => {
                print!("{DEFAULTS}");
                Ok(())
            }
        }
    }
}

/// Runs a server with its telemetry exported, under the name of its role if it has only one.
async fn exporting(
    metrics_listen: Option<SocketAddr>,
    roles: &[Role],
    server: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let service = match roles {
        [role] => format!("geomcp-{role:?}").to_lowercase(),
        _ => "geomcp".into(),
    };
    geomcp_runtime::install_tls_provider();
    let exporters = geomcp_runtime::Exporters::start(service, metrics_listen).await?;
    let result = server.await;
    exporters.stop().await;
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_explained(command: &clap::Command) {
        assert!(command.get_about().is_some(), "{command} has no help");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{command} {} has no help", argument.get_id());
        }
        command.get_subcommands().for_each(assert_explained);
    }

    #[test]
    fn every_command_and_argument_has_help() {
        Cli::command().debug_assert();
        assert_explained(&Cli::command());
    }
}
