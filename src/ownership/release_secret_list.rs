//! A list of Helm's release Secrets. It is parsed lazily, because nearly all requests query only one release.

use std::cell::OnceCell;
use std::rc::Rc;

use memchr::memmem::Finder;

use crate::model::helm::ReleaseSecretMetadata;
use crate::util::collections::sort_items;
use crate::util::json::{Json, quote_json_string};

/// The labels of release Secrets, sorted by release name, namespace and revision.
pub type SortedLabels = Rc<[ReleaseSecretMetadata]>;

pub struct ReleaseSecretList {
    /// A JSON array of Secrets.
    items: Vec<u8>,
    all_labels: OnceCell<SortedLabels>,
    /// The first release name that was queried, and the labels of the Secrets whose JSON contains it.
    first_query: OnceCell<(String, SortedLabels)>,
}

impl ReleaseSecretList {
    pub fn new(items: Json<'_>) -> Self {
        ReleaseSecretList {
            items: items.as_bytes().to_vec(),
            all_labels: OnceCell::new(),
            first_query: OnceCell::new(),
        }
    }

    /// Returns the list of those Secrets that satisfy `predicate`.
    pub fn filter(&self, predicate: fn(&ReleaseSecretMetadata) -> bool) -> Self {
        let labels: SortedLabels = self.list_all().iter().filter(|labels| predicate(labels)).cloned().collect();
        ReleaseSecretList { items: Vec::new(), all_labels: OnceCell::from(labels), first_query: OnceCell::new() }
    }

    /// Returns the labels of every Secret in the list.
    pub fn list_all(&self) -> &SortedLabels {
        self.all_labels.get_or_init(|| self.parse_items_containing(""))
    }

    /// Returns the labels of the Secrets of all releases whose name is `name`, in any namespace.
    pub fn list_by_name(&self, name: &str) -> &[ReleaseSecretMetadata] {
        let candidates = self.list_candidates(name);
        let start = candidates.partition_point(|labels| *labels.release_name < *name);
        let end = candidates.partition_point(|labels| *labels.release_name <= *name);
        candidates.get(start..end).unwrap_or_default()
    }

    /// Returns a superset of the Secrets of the releases `name`. Only a second name makes it parse the whole list.
    fn list_candidates(&self, name: &str) -> &SortedLabels {
        if self.all_labels.get().is_none() {
            let (first_name, labels) = self
                .first_query
                .get_or_init(|| (name.to_owned(), self.parse_items_containing(&quote_json_string(name))));
            if first_name == name {
                return labels;
            }
        }
        self.list_all()
    }

    fn parse_items_containing(&self, substring: &str) -> SortedLabels {
        let finder = Finder::new(substring);
        let items = Json::from_validated(&self.items).items().filter(|item| finder.find(item.as_bytes()).is_some());
        sort_items(items.filter_map(ReleaseSecretMetadata::from_secret).collect(), Ord::cmp).into()
    }
}
