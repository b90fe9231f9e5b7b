//! `geomcp tenant` and `geomcp key`.

use anyhow::{Context, anyhow};
use clap::Subcommand;
use geomcp_wire::control::{
    CreateKeyRequest, CreateTenantRequest, operator_service_client::OperatorServiceClient,
};
use tonic::{Code, Request, Status, transport::Channel};

use crate::{settings::Settings, toolsets};

#[derive(Subcommand)]
pub enum TenantCommand {
    /// Create a tenant
    Create {
        /// Lower-case letters, digits, - and _
        name: String,
        /// The toolsets that it may use
        #[arg(long, value_delimiter = ',', default_value = "geo", value_name = "A,B")]
        toolsets: Vec<String>,
        /// Set its limits to their highest values
        #[arg(long)]
        unlimited: bool,
    },
}

impl TenantCommand {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let Self::Create { name, toolsets, unlimited } = self;
        toolsets::check_names(&toolsets)?;
        let request = CreateTenantRequest { name: name.clone(), toolsets, unlimited };
        Operator::new(settings)?.create_tenant(request).await.map_err(explain)?;
        eprintln!("Created tenant {name}.");
        Ok(())
    }
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Create an API key and print it; it cannot be shown again
    Create {
        /// The tenant that the key acts for
        #[arg(long, value_name = "NAME")]
        tenant: String,
    },
}

impl KeyCommand {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let Self::Create { tenant } = self;
        println!("{}", Operator::new(settings)?.create_key(tenant).await.map_err(explain)?);
        Ok(())
    }
}

/// Control's operator API, with the operator token.
pub struct Operator {
    client: OperatorServiceClient<Channel>,
    authorization: tonic::metadata::AsciiMetadataValue,
}

impl Operator {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let token = settings.control.operator_token.as_ref();
        let token = token.context("no operator token: set GEOMCP_CONTROL__OPERATOR_TOKEN")?;
        Ok(Self {
            client: OperatorServiceClient::new(settings.control_channel()?),
            authorization: format!("Bearer {token}").parse().context("bad operator token")?,
        })
    }

    pub async fn create_tenant(&self, tenant: CreateTenantRequest) -> Result<(), Status> {
        self.client.clone().create_tenant(self.request(tenant)).await.map(drop)
    }

    pub async fn create_key(&self, tenant: String) -> Result<String, Status> {
        let request = self.request(CreateKeyRequest { tenant });
        Ok(self.client.clone().create_key(request).await?.into_inner().key)
    }

    fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert("authorization", self.authorization.clone());
        request
    }
}

fn explain(status: Status) -> anyhow::Error {
    match status.code() {
        Code::Unavailable => anyhow!("control is unavailable: {}", status.message()),
        Code::Unimplemented => {
            anyhow!("that address does not run control; set GEOMCP_CONTROL__URL")
        }
        _ => anyhow!("{}", status.message()),
    }
}
