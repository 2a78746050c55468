//! Skills, and the agents that have them.

use super::sql::{self, Text, Value};
use super::{Result, Store, now};
use pergola_wire::skills::{Skill, SkillOffer, SkillText};
use pergola_wire::{AccountId, Timestamp, build};
use std::collections::BTreeMap;

impl Store {
    pub async fn skills(&self) -> Result<Vec<Skill>> {
        let mut tx = self.readers.begin_read().await?;
        let rows =
            sql::query_as::<(String, Text, i64)>("SELECT * FROM skills ORDER BY name").fetch_all(&mut tx).await?;
        let mut skills = Vec::new();
        for (name, description, updated_at) in rows {
            let files = paths(&name).fetch_all(&mut tx).await?;
            let agents = sql::query_scalar::<String>("SELECT agent_id FROM agent_skills WHERE skill = $1 ORDER BY 1");
            let agents = agents.bind(&name).fetch_all(&mut tx).await?.into_iter().map(Into::into).collect();
            let updated_at = Timestamp::from_unix_micros(updated_at);
            skills.push(build!(Skill { name, description: description.into(), files, agents, updated_at }));
        }
        Ok(skills)
    }

    /// A conflict if its name is taken, unless it `may_replace` that one.
    pub async fn save_skill(
        &self,
        name: &str,
        description: &str,
        files: &BTreeMap<String, String>,
        may_replace: bool,
    ) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        let save = sql::query(if may_replace {
            "INSERT INTO skills VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET description = $2, updated_at = $3"
        } else {
            "INSERT INTO skills VALUES ($1, $2, $3)"
        });
        save.bind(name).bind(description).bind(now()).execute(&mut tx).await?;
        sql::query("DELETE FROM skill_files WHERE skill = $1").bind(name).execute(&mut tx).await?;
        let mut insert = sql::build::<()>("INSERT INTO skill_files VALUES ");
        insert.push_rows(files.iter().map(|(path, text)| [name, path, text].map(Value::from)));
        insert.execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn delete_skill(&self, name: &str) -> Result<bool> {
        Ok(sql::query("DELETE FROM skills WHERE name = $1").bind(name).execute(&self.writer).await? == 1)
    }

    pub async fn skill_text(&self, name: &str, path: &str) -> Result<Option<SkillText>> {
        let mut tx = self.readers.begin_read().await?;
        let text = sql::query_as::<(Text,)>("SELECT text FROM skill_files WHERE skill = $1 AND path = $2");
        let Some((text,)) = text.bind(name).bind(path).fetch_optional(&mut tx).await? else { return Ok(None) };
        Ok(Some(build!(SkillText { text: text.into(), files: paths(name).fetch_all(&mut tx).await? })))
    }

    pub async fn skills_of(&self, agent: &AccountId) -> Result<Vec<SkillOffer>> {
        let query = sql::query_as::<(String, Text)>(
            "SELECT name, description FROM agent_skills JOIN skills ON name = skill WHERE agent_id = $1 ORDER BY name",
        );
        let rows = query.bind(agent.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(name, text)| build!(SkillOffer { name, description: text.into() })).collect())
    }

    /// A conflict if there is no such skill.
    pub async fn attach_skill(&self, agent: &AccountId, name: &str) -> Result<()> {
        let query = sql::query("INSERT INTO agent_skills VALUES ($1, $2) ON CONFLICT DO NOTHING");
        query.bind(agent.as_str()).bind(name).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn detach_skill(&self, agent: &AccountId, name: &str) -> Result<bool> {
        let query = sql::query("DELETE FROM agent_skills WHERE agent_id = $1 AND skill = $2");
        Ok(query.bind(agent.as_str()).bind(name).execute(&self.writer).await? == 1)
    }
}

fn paths(skill: &str) -> sql::Query<'_, String> {
    sql::query_scalar("SELECT path FROM skill_files WHERE skill = $1 ORDER BY path").bind(skill)
}
