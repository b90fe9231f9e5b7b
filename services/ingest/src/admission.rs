//! Bounds how many imports run at once, so that memory is bounded and no tenant takes every place.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Settings};

pub struct Admission {
    settings: Settings,
    places: Arc<Semaphore>,
    tenants: Mutex<HashMap<String, Weak<Semaphore>>>,
}

/// The right to run one import.
pub struct Place {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Admission {
    pub fn new(settings: &Settings) -> Self {
        let places = Arc::new(Semaphore::new(settings.max_imports));
        Self { settings: *settings, places, tenants: Mutex::default() }
    }

    pub async fn admit(&self, tenant: &str) -> Result<Place, Error> {
        let places = async {
            let own = self.places_of(tenant).acquire_owned().await.ok()?;
            Some(Place { _permits: [own, self.places.clone().acquire_owned().await.ok()?] })
        };
        let wait = self.settings.admission_wait.unsigned_abs();
        tokio::time::timeout(wait, places).await.ok().flatten().ok_or(Error::Busy)
    }

    fn places_of(&self, tenant: &str) -> Arc<Semaphore> {
        let mut tenants = self.tenants.lock().unwrap_or_else(PoisonError::into_inner);
        tenants.retain(|_, places| places.strong_count() > 0);
        tenants.get(tenant).and_then(Weak::upgrade).unwrap_or_else(|| {
            let places = Arc::new(Semaphore::new(self.settings.max_imports_per_tenant));
            tenants.insert(tenant.to_owned(), Arc::downgrade(&places));
            places
        })
    }
}
