//! Projects, which group rooms.

use super::sql;
use super::{AccountRecord, Result, Store, new_id, now};
use pergola_wire::rest::{NewProject, Project};
use pergola_wire::{AccountId, ProjectId, build};

impl Store {
    /// The projects that an account created or has a room in. A server admin sees all.
    pub async fn projects(&self, viewer: &AccountRecord) -> Result<Vec<Project>> {
        let query = sql::query_as::<(String, String, Option<sql::Text>, String)>(
            "SELECT id, name, description, created_by FROM projects
             WHERE $2 OR created_by = $1 OR id IN
                 (SELECT r.project_id FROM participants p JOIN rooms r ON r.id = p.room_id WHERE p.account_id = $1)
             ORDER BY created_at",
        );
        let rows = query.bind(viewer.id.as_str()).bind(viewer.is_admin).fetch_all(&self.readers).await?;
        let projects = rows.into_iter().map(|(id, name, description, created_by)| {
            let can_delete = viewer.is_admin || created_by == viewer.id.as_str();
            build!(Project {
                id: id.into(),
                name,
                description: description.map(Into::into),
                created_by: created_by.into(),
                can_delete
            })
        });
        Ok(projects.collect())
    }

    pub async fn create_project(&self, new: &NewProject, creator: &AccountId) -> Result<ProjectId> {
        let id: ProjectId = new_id();
        sql::query("INSERT INTO projects (id, name, description, created_by, created_at) VALUES ($1, $2, $3, $4, $5)")
            .bind(id.as_str())
            .bind(&new.name)
            .bind(&new.description)
            .bind(creator.as_str())
            .bind(now())
            .execute(&self.writer)
            .await?;
        Ok(id)
    }

    /// It is a conflict while the project has rooms.
    pub async fn delete_project(&self, id: &ProjectId) -> Result<()> {
        sql::query("DELETE FROM projects WHERE id = $1").bind(id.as_str()).execute(&self.writer).await?;
        Ok(())
    }
}
