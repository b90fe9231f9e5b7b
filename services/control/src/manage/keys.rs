use axum::{Json, extract::Path};
use geomcp_wire::control::{
    CreateKeyRequest, CreateKeyResponse, ExpireKeyRequest, ExpireKeyResponse, ListKeysResponse,
    RevokeKeyResponse, RotateKeyRequest, RotateKeyResponse,
};

use super::caller::{Fields, Manager};
use crate::Result;

pub async fn list(manager: Manager) -> Result<Json<ListKeysResponse>> {
    Ok(Json(ListKeysResponse { keys: manager.control.list_keys(&manager.tenant()).await? }))
}

pub async fn create(
    manager: Manager,
    Fields(fields): Fields<CreateKeyRequest>,
) -> Result<Json<CreateKeyResponse>> {
    let request = CreateKeyRequest { tenant: manager.tenant(), ..fields };
    manager.control.create_key(&manager.actor(), request).await.map(Json)
}

pub async fn rotate(
    manager: Manager,
    Path(id): Path<String>,
    Fields(fields): Fields<RotateKeyRequest>,
) -> Result<Json<RotateKeyResponse>> {
    manager.control.rotate_key(&manager.actor(), RotateKeyRequest { id, ..fields }).await.map(Json)
}

pub async fn expire(
    manager: Manager,
    Path(id): Path<String>,
    Fields(fields): Fields<ExpireKeyRequest>,
) -> Result<Json<ExpireKeyResponse>> {
    let key =
        manager.control.expire_key(&manager.actor(), ExpireKeyRequest { id, ..fields }).await?;
    Ok(Json(ExpireKeyResponse { key: Some(key) }))
}

pub async fn revoke(manager: Manager, Path(id): Path<String>) -> Result<Json<RevokeKeyResponse>> {
    let key = manager.control.revoke_key(&manager.actor(), &id).await?;
    Ok(Json(RevokeKeyResponse { key: Some(key) }))
}
