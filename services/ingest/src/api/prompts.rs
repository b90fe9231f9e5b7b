//! A tenant's prompt templates.

use axum::{
    Json,
    extract::{Path, rejection::JsonRejection},
    http::StatusCode,
};
use geomcp_geo::{
    prompts::{self, MAX_TEMPLATES, Template},
    store::templates,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Caller;
use crate::{Error, value::quoted};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    category: Option<String>,
    title: String,
    template: String,
}

pub async fn list(Caller(db): Caller) -> Result<Json<Value>, Error> {
    Ok(Json(json!({ "prompts": prompts::templates(&db).await? })))
}

pub async fn save(
    Caller(db): Caller,
    Path(slug): Path<String>,
    draft: Result<Json<Draft>, JsonRejection>,
) -> Result<Json<Template>, Error> {
    let Json(Draft { category, title, template }) =
        draft.map_err(|rejection| Error::Invalid(rejection.body_text()))?;
    let category = category.unwrap_or_else(|| templates::DEFAULT_CATEGORY.to_owned());
    let template = Template { slug, category, title, template };
    template.validate().map_err(Error::Invalid)?;
    match templates::save(&db, &template).await? {
        true => Ok(Json(template)),
        false => Err(Error::invalid(format!(
            "a tenant may have {MAX_TEMPLATES} prompt templates; delete one first",
        ))),
    }
}

pub async fn delete(Caller(db): Caller, Path(slug): Path<String>) -> Result<StatusCode, Error> {
    match templates::is_slug(&slug) && templates::delete(&db, &slug).await? {
        true => Ok(StatusCode::NO_CONTENT),
        false => Err(Error::NotFound(format!(
            "the tenant has no prompt template {} of its own",
            quoted(&slug)
        ))),
    }
}
