// The check puts what `pick` prints in place of this file.
fn filter_policy() -> fjall::config::FilterPolicy {
    fjall::config::FilterPolicy::disabled()
}
