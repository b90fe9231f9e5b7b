use axum::{Json, extract::Path};
use geomcp_wire::{
    Time,
    control::{
        CreateKeyRequest, CreateKeyResponse, ExpireKeyRequest, ExpireKeyResponse, ListKeysResponse,
        RevokeKeyResponse, RotateKeyRequest, RotateKeyResponse,
    },
};
use serde::Deserialize;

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expiry {
    /// Null removes the expiry, so it must be given.
    #[serde(deserialize_with = "Option::deserialize")]
    expires_at: Option<Time>,
}

pub async fn expire(
    manager: Manager,
    Path(id): Path<String>,
    Fields(Expiry { expires_at }): Fields<Expiry>,
) -> Result<Json<ExpireKeyResponse>> {
    let key =
        manager.control.expire_key(&manager.actor(), ExpireKeyRequest { id, expires_at }).await?;
    Ok(Json(ExpireKeyResponse { key: Some(key) }))
}

pub async fn revoke(manager: Manager, Path(id): Path<String>) -> Result<Json<RevokeKeyResponse>> {
    let key = manager.control.revoke_key(&manager.actor(), &id).await?;
    Ok(Json(RevokeKeyResponse { key: Some(key) }))
}
