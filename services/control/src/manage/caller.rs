//! What the handlers take from a request.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Query, Request},
    http::request::Parts,
};
use geomcp_auth::{Principal, Scope};
use serde::de::DeserializeOwned;

use super::Manage;
use crate::{Control, Error, Result, store::Actor};

/// A handler that takes this has a caller with the scope `manage`.
pub struct Manager {
    pub control: Arc<Control>,
    principal: Arc<Principal>,
}

impl Manager {
    pub fn actor(&self) -> Actor {
        Actor::Tenant(self.principal.clone())
    }

    pub fn tenant(&self) -> String {
        self.principal.tenant.name.clone()
    }
}

impl FromRequestParts<Manage> for Manager {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, manage: &Manage) -> Result<Self> {
        let principal = manage.gate.admit(&request.headers, Scope::Manage).await?;
        Ok(Self { control: manage.control.clone(), principal })
    }
}

/// A JSON body, under any content type. None is the same as `{}`.
pub struct Fields<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Manage> for Fields<T> {
    type Rejection = Error;

    async fn from_request(request: Request, manage: &Manage) -> Result<Self> {
        let body = Bytes::from_request(request, manage).await;
        let body = body.map_err(|rejection| Error::Invalid(rejection.body_text()))?;
        let fields = serde_json::from_slice(if body.is_empty() { b"{}" } else { &body });
        fields.map(Self).map_err(|error| Error::Invalid(format!("bad JSON body: {error}")))
    }
}

/// The URL's query.
pub struct Options<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Manage> for Options<T> {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &Manage) -> Result<Self> {
        let options = Query::try_from_uri(&request.uri);
        options.map(|Query(options)| Self(options)).map_err(|bad| Error::Invalid(bad.body_text()))
    }
}
