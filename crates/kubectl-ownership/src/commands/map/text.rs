//! Prints the map as text.

use std::io;

use ownership_guard::text::{format_count, format_name_list};

use super::model::{Dependency, OwnershipMap, RankedDelete};
use crate::output::{ReportBody, Section, TextWriter, format_kind_summary};

impl Dependency {
    fn format_line(&self) -> String {
        format!("needs {} of {}", format_name_list(self.required_objects.iter(), 2), self.title)
    }
}

impl OwnershipMap {
    /// Returns a line for each ranked delete that destroys data, or for each other one if `has_losses` is false.
    fn list_ranking_lines(&self, has_losses: bool) -> impl Iterator<Item = String> {
        self.ranking.iter().filter_map(move |entry| {
            let (title, summary, impact) = match *entry {
                RankedDelete::Owner(index) => {
                    let owner = &self.owners[index];
                    (owner.title.clone(), &owner.impact_summary, &owner.impact)
                }
                RankedDelete::Container(index) => {
                    let container = &self.containers[index];
                    (format!("{} {}", container.kind, container.name), &container.impact_summary, &container.impact)
                }
            };
            (impact.has_losses() == has_losses).then(|| format!("{title}: {summary}"))
        })
    }

    /// Prints the owners as a tree, each with its objects and dependencies.
    fn print_owner_tree(&self, page: &mut TextWriter) -> io::Result<()> {
        // The indentation that each ancestor contributes to the lines below it.
        let mut indents: Vec<&str> = Vec::new();
        for (index, owner) in self.owners.iter().enumerate() {
            let following = &self.owners[index + 1..];
            let next_non_descendant = following.iter().find(|other| other.depth <= owner.depth);
            let is_last_sibling = next_non_descendant.is_none_or(|other| other.depth < owner.depth);
            let (connector, indent) = match owner.depth {
                0 => ("", ""),
                _ if is_last_sibling => ("└─ ", "   "),
                _ => ("├─ ", "│  "),
            };
            indents.truncate(owner.depth);
            let state = if owner.state == "exists" { String::new() } else { format!(" ({})", owner.state) };
            page.print_heading(&format!("{}{connector}{}{state}", indents.concat(), owner.title))?;
            indents.push(indent);

            let has_children = following.first().is_some_and(|next| next.depth > owner.depth);
            let prefix = indents.concat() + if has_children { "│   " } else { "    " };
            let dependency_lines = owner.depends_on.iter().map(Dependency::format_line);
            for line in owner.objects.iter().map(format_kind_summary).chain(dependency_lines) {
                page.print_line(0, &format!("{prefix}{line}"))?;
            }
        }
        Ok(())
    }
}

impl ReportBody for OwnershipMap {
    fn print(&self, page: &mut TextWriter) -> io::Result<()> {
        page.print_section(&Section::from_lines(
            "Deletes that permanently destroy data",
            self.list_ranking_lines(true),
        ))?;
        page.print_section(&Section::from_lines("Other disruptive deletes", self.list_ranking_lines(false)))?;
        page.print_section(&Section::from_losses("Irreplaceable objects", &self.irreplaceable))?;
        let usage_lines = self.namespaces_in_use.iter().map(|used| format!("{} {}", used.namespace, used.usage));
        page.print_section(&Section::from_lines("Namespaces in use", usage_lines))?;
        self.print_owner_tree(page)?;
        page.print_heading("No owner")?;
        page.print_kinds(2, &self.unowned)?;
        for dependency in &self.unowned_depends_on {
            page.print_line(2, &dependency.format_line())?;
        }
        if !self.kubernetes.is_empty() {
            page.print_heading("Created by Kubernetes")?;
            page.print_line(2, &format_count(self.kubernetes.iter().map(|group| group.count).sum(), "object"))?;
        }
        page.print_line(0, "")
    }
}
