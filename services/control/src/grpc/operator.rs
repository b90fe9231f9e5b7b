use geomcp_wire::control::{operator_service_server::OperatorService, *};
use tonic::{Request, Response, Result};

use crate::{Control, store::Actor::Operator};

#[tonic::async_trait]
impl OperatorService for Control {
    async fn create_tenant(
        &self,
        request: Request<CreateTenantRequest>,
    ) -> Result<Response<CreateTenantResponse>> {
        let tenant = Control::create_tenant(self, request.into_inner()).await?;
        Ok(CreateTenantResponse { tenant: Some(tenant) }.into())
    }

    async fn get_tenant(
        &self,
        request: Request<GetTenantRequest>,
    ) -> Result<Response<GetTenantResponse>> {
        Ok(Control::get_tenant(self, &request.get_ref().name).await?.into())
    }

    async fn list_tenants(
        &self,
        request: Request<ListTenantsRequest>,
    ) -> Result<Response<ListTenantsResponse>> {
        Ok(Control::list_tenants(self, &request.get_ref().cursor).await?.into())
    }

    async fn update_tenant(
        &self,
        request: Request<UpdateTenantRequest>,
    ) -> Result<Response<UpdateTenantResponse>> {
        let tenant = Control::update_tenant(self, request.into_inner()).await?;
        Ok(UpdateTenantResponse { tenant: Some(tenant) }.into())
    }

    async fn delete_tenant(
        &self,
        request: Request<DeleteTenantRequest>,
    ) -> Result<Response<DeleteTenantResponse>> {
        Control::delete_tenant(self, &request.get_ref().name).await?;
        Ok(DeleteTenantResponse {}.into())
    }

    async fn create_key(
        &self,
        request: Request<CreateKeyRequest>,
    ) -> Result<Response<CreateKeyResponse>> {
        Ok(Control::create_key(self, &Operator, request.into_inner()).await?.into())
    }

    async fn list_keys(
        &self,
        request: Request<ListKeysRequest>,
    ) -> Result<Response<ListKeysResponse>> {
        let keys = Control::list_keys(self, &request.get_ref().tenant).await?;
        Ok(ListKeysResponse { keys }.into())
    }

    async fn rotate_key(
        &self,
        request: Request<RotateKeyRequest>,
    ) -> Result<Response<RotateKeyResponse>> {
        Ok(Control::rotate_key(self, &Operator, request.into_inner()).await?.into())
    }

    async fn expire_key(
        &self,
        request: Request<ExpireKeyRequest>,
    ) -> Result<Response<ExpireKeyResponse>> {
        let key = Control::expire_key(self, &Operator, request.into_inner()).await?;
        Ok(ExpireKeyResponse { key: Some(key) }.into())
    }

    async fn revoke_key(
        &self,
        request: Request<RevokeKeyRequest>,
    ) -> Result<Response<RevokeKeyResponse>> {
        let key = Control::revoke_key(self, &Operator, &request.get_ref().id).await?;
        Ok(RevokeKeyResponse { key: Some(key) }.into())
    }

    async fn list_usage(
        &self,
        request: Request<ListUsageRequest>,
    ) -> Result<Response<ListUsageResponse>> {
        Ok(Control::list_usage(self, request.get_ref()).await?.into())
    }

    async fn list_receipts(
        &self,
        request: Request<ListReceiptsRequest>,
    ) -> Result<Response<ListReceiptsResponse>> {
        Ok(Control::list_receipts(self, request.get_ref()).await?.into())
    }

    async fn list_audit(
        &self,
        request: Request<ListAuditRequest>,
    ) -> Result<Response<ListAuditResponse>> {
        Ok(Control::list_audit(self, request.get_ref()).await?.into())
    }
}
