use futures::future::BoxFuture;

use crate::{Context, Result};

/// The code behind a tool, prompt, resource or download. Any
/// `async fn(Context, Input) -> Result<Output>` is one.
pub trait Handler<Input, Output>: Send + Sync + 'static {
    fn call(&self, cx: Context, input: Input) -> BoxFuture<'static, Result<Output>>;
}

impl<Input, Output, F, Fut> Handler<Input, Output> for F
where
    F: Fn(Context, Input) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Output>> + Send + 'static,
{
    fn call(&self, cx: Context, input: Input) -> BoxFuture<'static, Result<Output>> {
        Box::pin(self(cx, input))
    }
}

/// Makes a handler of `async fn(State, Context, Input)`, such as one that needs a database.
pub fn with_state<State, Input, Output, F, Fut>(
    state: &State,
    handler: F,
) -> impl Handler<Input, Output> + use<State, Input, Output, F, Fut>
where
    State: Clone + Send + Sync + 'static,
    F: Fn(State, Context, Input) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Output>> + Send + 'static,
{
    let state = state.clone();
    move |cx, input| handler(state.clone(), cx, input)
}
