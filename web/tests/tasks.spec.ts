import { button, expect, message, test } from "./harness";

test("tasks are added, assigned, renamed, finished and deleted, live for the others", async ({ team, model }) => {
  const [{ page }, ben] = [await team.ana(), await team.ben()];
  model.answer = (call) => call.end(`${call.agent} is on it.`);
  for (const each of [page, ben.page]) await button(each, "Tasks").click();
  await expect(page.getByText("No tasks yet")).toBeVisible();
  const rows = ben.page.locator(".tasks li");
  await page.getByLabel("New task").fill("Write <b>notes</b>");
  await page.keyboard.press("Enter");
  await expect(rows).toContainText([/1 Write <b>notes<\/b>.*Unassigned/]);
  await expect(page.getByLabel("New task")).toHaveValue("");
  await expect(page.getByLabel("New task")).toBeFocused();

  await button(page, "Edit Write <b>notes</b>").click();
  await page.getByLabel("Title").fill("Write the notes");
  await page.locator(".tasks li").getByLabel("Assignee").selectOption("Coder");
  await button(page, "Save").click();
  await expect(rows).toContainText([/Write the notes.*Coder/]);
  await expect(message(page, "Coder is on it.")).toBeVisible();

  await ben.page.getByLabel("State of Write the notes").selectOption("Done");
  await expect(page.getByLabel("State of Write the notes")).toHaveValue("done");
  await expect(page.locator(".team-notice .line")).toHaveText([
    "Ana assigned task 1 to Coder: Write the notes",
    "Ben finished task 1: Write the notes",
  ]);

  await button(page, "Delete Write the notes").click();
  await button(page, "Delete task").click();
  await expect(ben.page.getByText("No tasks yet")).toBeVisible();
});

test("the list catches up after a lost link, and an observer only reads it", async ({ team, server }) => {
  const { page } = await team.ben();
  await button(page, "Tasks").click();
  await expect(page.getByText("No tasks yet")).toBeVisible();
  server.cut();
  await team.asAna("POST /rooms/launch/tasks", { title: "Book the hall" });
  server.restore();
  await expect(page.getByLabel("State of Book the hall")).toBeEnabled();

  const members: { id: string; display_name: string }[] = await team.asAna("GET /rooms/launch/participants");
  const ben = members.find((member) => member.display_name === "Ben");
  await team.asAna(`PATCH /rooms/launch/participants/${ben?.id}`, { role: "observer" });
  await expect(page.getByLabel("State of Book the hall")).toBeDisabled();
  await expect(page.locator(".tasks").getByRole("button")).toHaveCount(1);
});
