use geomcp_auth::{KeyDigest, generate_key};
use geomcp_db::{Db, Error};
use geomcp_protocol::MAX_RESULT_BYTES;
use geomcp_wire::control::{
    CreateKeyRequest, CreateKeyResponse, CreateTenantRequest, CreateTenantResponse, Tenant,
    operator_service_server::OperatorService,
};
use tonic::{Request, Response, Status};
use uuid::Uuid;

use crate::database_status;

/// Keeps a page under the 25,000 tokens that some hosts allow a result.
const DEFAULT_RESULT_BYTES: usize = 40_000;

pub struct Operator {
    pub db: Db,
}

#[tonic::async_trait]
impl OperatorService for Operator {
    async fn create_tenant(
        &self,
        request: Request<CreateTenantRequest>,
    ) -> Result<Response<CreateTenantResponse>, Status> {
        let CreateTenantRequest { name, mut toolsets, unlimited } = request.into_inner();
        if toolsets.is_empty() {
            toolsets.push("geo".into());
        }
        let result_bytes = if unlimited { MAX_RESULT_BYTES } else { DEFAULT_RESULT_BYTES };
        let insert =
            sqlx::query("INSERT INTO tenants (name, toolsets, result_bytes) VALUES ($1, $2, $3)")
                .bind(&name)
                .bind(&toolsets)
                .bind(result_bytes as i32);
        let inserted = self.db.run(async |db| insert.execute(db).await.map_err(Error::from)).await;
        inserted.map_err(|error| {
            match error.refusal().and_then(|refusal| refusal.constraint()) {
                Some("tenants_pkey") => {
                    Status::already_exists(format!("tenant {name} exists already"))
                }
                Some("tenants_name_check") => Status::invalid_argument(
                    "a tenant's name is a lower-case letter, then up to 62 of a-z, 0-9, - and _",
                ),
                _ => database_status(error),
            }
        })?;
        let tenant = Tenant { name, toolsets, result_bytes: result_bytes as u32 };
        Ok(Response::new(CreateTenantResponse { tenant: Some(tenant) }))
    }

    async fn create_key(
        &self,
        request: Request<CreateKeyRequest>,
    ) -> Result<Response<CreateKeyResponse>, Status> {
        let (tenant, key) = (request.into_inner().tenant, generate_key());
        let insert = sqlx::query_scalar::<_, Uuid>(
            "INSERT INTO api_keys (tenant, digest) SELECT name, $2 FROM tenants WHERE name = $1
             RETURNING id",
        )
        .bind(&tenant)
        .bind(KeyDigest::of(&key).0);
        let id = self.db.run(async |db| insert.fetch_optional(db).await.map_err(Error::from)).await;
        let id = id.map_err(database_status)?;
        let id = id.ok_or_else(|| Status::not_found(format!("there is no tenant {tenant}")))?;
        Ok(Response::new(CreateKeyResponse { key_id: id.to_string(), key }))
    }
}
