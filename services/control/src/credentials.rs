use geomcp_db::{Db, Error};
use geomcp_wire::control::{
    ResolveKeyRequest, ResolveKeyResponse, Tenant, credential_service_server::CredentialService,
};
use tonic::{Request, Response, Status};
use uuid::Uuid;

use crate::database_status;

pub struct Credentials {
    pub db: Db,
}

#[tonic::async_trait]
impl CredentialService for Credentials {
    async fn resolve_key(
        &self,
        request: Request<ResolveKeyRequest>,
    ) -> Result<Response<ResolveKeyResponse>, Status> {
        let query = sqlx::query_as::<_, (Uuid, String, Vec<String>, i32)>(
            "SELECT k.id, t.name, t.toolsets, t.result_bytes
             FROM api_keys k JOIN tenants t ON t.name = k.tenant WHERE k.digest = $1",
        )
        .bind(request.into_inner().digest.to_vec());
        let found = self.db.run(async |db| query.fetch_optional(db).await.map_err(Error::from));
        let (key_id, name, toolsets, result_bytes) = found
            .await
            .map_err(database_status)?
            .ok_or_else(|| Status::not_found("no such key"))?;
        let tenant = Tenant { name, toolsets, result_bytes: result_bytes.unsigned_abs() };
        Ok(Response::new(ResolveKeyResponse { key_id: key_id.to_string(), tenant: Some(tenant) }))
    }
}
