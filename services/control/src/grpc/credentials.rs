use geomcp_wire::control::{
    ListKeyPrefixesRequest, ListKeyPrefixesResponse, ResolveRequest, ResolveResponse,
    credential_service_server::CredentialService,
};
use tonic::{Request, Response, Result, Status};

use crate::Control;

#[tonic::async_trait]
impl CredentialService for Control {
    async fn resolve(&self, request: Request<ResolveRequest>) -> Result<Response<ResolveResponse>> {
        let subject = request.into_inner().subject;
        let subject = subject.ok_or_else(|| Status::invalid_argument("name a key or a tenant"))?;
        Ok(Control::resolve(self, subject).await?.into())
    }

    async fn list_key_prefixes(
        &self,
        request: Request<ListKeyPrefixesRequest>,
    ) -> Result<Response<ListKeyPrefixesResponse>> {
        Ok(self.key_prefixes(request.into_inner().since).await?.into())
    }
}
