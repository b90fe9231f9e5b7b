//! `geomcp tenant`.

use std::time::Duration;

use anyhow::{bail, ensure};
use clap::{Args, Subcommand};
use geomcp_wire::control::{
    CreateTenantRequest, DeleteTenantRequest, GetTenantRequest, GetTenantResponse,
    ListTenantsRequest, Plan, Tenant, UpdateTenantRequest,
};
use serde_json::json;
use tonic::Code;

use super::{
    Operator, answer, connect,
    output::{Output, print_json, time_cell},
    plan::PlanFlags,
};
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    /// Create a tenant
    Create(Terms),
    /// List the tenants
    List,
    /// Show a tenant's plan, and what it has used
    Show {
        /// The tenant
        name: String,
    },
    /// Change a tenant's toolsets or plan; what is not given stays
    Update(Terms),
    /// Refuse a tenant's requests and end its streams, keeping its data
    Suspend {
        /// The tenant
        name: String,
    },
    /// Let a suspended tenant in again
    Resume {
        /// The tenant
        name: String,
    },
    /// Remove a tenant with its keys, events, sessions, usage and audit trail
    Delete {
        /// The tenant
        name: String,
        /// Confirm it; this cannot be undone
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Args)]
struct Terms {
    /// Lower-case letters, digits, - and _
    name: String,
    /// The toolsets that it may use [default: geo]
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    toolsets: Vec<String>,
    #[command(flatten)]
    plan: PlanFlags,
}

pub async fn run(
    settings: &Settings,
    Arguments { command, output }: Arguments,
) -> anyhow::Result<()> {
    let mut control = connect(settings)?;
    let suspension =
        |name, to| UpdateTenantRequest { name, suspended: Some(to), ..Default::default() };
    let (done, update) = match command {
        Command::Create(Terms { name, toolsets, plan }) => {
            let (unlimited, plan) = (plan.unlimited, Some(plan.changes()));
            let request = CreateTenantRequest { name, toolsets, unlimited, plan };
            return report(output, "Created", answer(control.create_tenant(request).await)?.tenant);
        }
        Command::List => return list(control, output).await,
        Command::Show { name } => {
            return show(output, answer(control.get_tenant(GetTenantRequest { name }).await)?);
        }
        Command::Delete { name, yes } => {
            ensure!(yes, "that removes all of the data of {name}, usage included; add --yes");
            return delete(control, output, name).await;
        }
        Command::Update(Terms { name, toolsets, plan }) => {
            let (unlimited, plan) = (plan.unlimited, plan.changes());
            if toolsets.is_empty() && !unlimited && plan == Plan::default() {
                bail!("nothing to change; see `geomcp tenant update --help`");
            }
            let plan = Some(plan);
            ("Updated", UpdateTenantRequest { name, toolsets, unlimited, plan, suspended: None })
        }
        Command::Suspend { name } => ("Suspended", suspension(name, true)),
        Command::Resume { name } => ("Resumed", suspension(name, false)),
    };
    report(output, done, answer(control.update_tenant(update).await)?.tenant)
}

fn report(output: Output, done: &str, tenant: Option<Tenant>) -> anyhow::Result<()> {
    let tenant = tenant.unwrap_or_default();
    eprintln!("{done} tenant {}.", tenant.name);
    if output.json { print_json(&tenant) } else { Ok(()) }
}

async fn list(mut control: Operator, output: Output) -> anyhow::Result<()> {
    let (mut tenants, mut next) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = next {
        let page = answer(control.list_tenants(ListTenantsRequest { cursor }).await)?;
        tenants.extend(page.tenants);
        next = page.next_cursor;
    }
    let header = ["NAME", "STATE", "TOOLSETS", "RATE", "MONTHLY CALLS", "CREATED"];
    output.print(&tenants, header, &tenants, |tenant| {
        let plan = tenant.plan.clone().unwrap_or_default();
        [
            tenant.name.clone(),
            state(tenant).into(),
            tenant.toolsets.join(","),
            format!("{}/{}s", plan.requests(), plan.window_seconds()),
            plan.monthly_calls().to_string(),
            time_cell(tenant.created_at),
        ]
    })
}

fn show(output: Output, found: GetTenantResponse) -> anyhow::Result<()> {
    let tenant = found.tenant.clone().unwrap_or_default();
    let used = |field: &str| match field {
        "monthly_calls" => found.calls_this_month.to_string(),
        "stored_events" => found.stored_events.to_string(),
        _ => String::new(),
    };
    let mut rows = vec![("state", state(&tenant).into()), ("toolsets", tenant.toolsets.join(","))];
    let plan = json!(tenant.plan);
    let limits = plan.as_object().into_iter().flatten();
    rows.extend(limits.map(|(field, value)| (field.as_str(), value.to_string().replace('"', ""))));
    output.print(&found, [&tenant.name, "PLAN", "USED"], rows, |(field, value)| {
        [field.into(), value, used(field)]
    })
}

fn state(tenant: &Tenant) -> &'static str {
    match (tenant.deleting, tenant.suspended) {
        (true, _) => "deleting",
        (_, true) => "suspended",
        _ => "active",
    }
}

/// Control finishes the deletion whether or not this waits for it.
async fn delete(mut control: Operator, output: Output, name: String) -> anyhow::Result<()> {
    answer(control.delete_tenant(DeleteTenantRequest { name: name.clone() }).await)?;
    eprintln!("Tenant {name} is refused from now on. Removing its data...");
    loop {
        match control.get_tenant(GetTenantRequest { name: name.clone() }).await {
            Err(status) if status.code() == Code::NotFound => break,
            found => drop(answer(found)?),
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    eprintln!("Deleted tenant {name}.");
    if output.json { print_json(&json!({ "deleted": name })) } else { Ok(()) }
}
