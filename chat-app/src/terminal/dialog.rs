//! A box over the chat. The task that opens one awaits its answer, and fails as dismissed if it is shut.

use mountbus::Result;
use tokio::sync::watch;

use super::{
    field::Field,
    row::Row,
    theme::{DANGER, FAINT},
    ui::{Ui, dismissed},
};

pub struct Dialog {
    pub title: String,
    pub text: Vec<Row>,
    pub field: Option<Field>,
    /// Each a label and a hint.
    pub choices: Vec<(String, String)>,
    /// The chosen one of the choices; if there are none, the first row of the text that is shown.
    pub place: usize,
    /// Nobody asked for it, so typing shuts it, and goes to the message box.
    pub gives_way: bool,
    entry: watch::Sender<Entry>,
}

#[derive(Clone, Default)]
struct Entry {
    typed: String,
    /// How often Enter has been pressed.
    entered: u32,
}

pub struct Choice<T> {
    pub label: String,
    pub hint: String,
    pub value: T,
}

/// Shuts its dialog when it is dropped.
pub struct Shown(watch::Receiver<Entry>);

impl<T> Choice<T> {
    pub fn new(label: impl ToString, hint: impl ToString, value: T) -> Self {
        Self { label: label.to_string(), hint: hint.to_string(), value }
    }
}

impl Dialog {
    pub fn is_abandoned(&self) -> bool {
        self.entry.is_closed()
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Field)) {
        if let Some(field) = &mut self.field {
            change(field);
            self.entry.send_modify(|entry| entry.typed = field.text().trim().into());
        }
    }

    pub fn enter(&self) {
        self.entry.send_modify(|entry| entry.entered += 1);
    }
}

impl Shown {
    /// Returns what was typed.
    pub async fn entered(&mut self) -> Result<String> {
        Ok(self.0.wait_for(|entry| entry.entered > 0).await.map_err(|_| dismissed())?.typed.clone())
    }

    /// Does the work, unless the dialog is shut first.
    pub async fn during<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! { biased; _ = self.0.wait_for(|_| false) => Err(dismissed()), done = work => done }
    }
}

impl Ui {
    pub fn show(&self, title: &str, text: Vec<Row>, field: Option<Field>) -> Shown {
        let typed = field.as_ref().map(Field::text).unwrap_or_default();
        let (entry, shown) = watch::channel(Entry { typed, entered: 0 });
        let dialog = Dialog {
            title: title.into(),
            text,
            field,
            choices: Vec::new(),
            place: 0,
            gives_way: false,
            entry,
        };
        self.with(|state| state.dialog = Some(dialog));
        Shown(shown)
    }

    pub async fn question(&self, title: &str, text: Vec<Row>, field: Field) -> Result<String> {
        self.show(title, text, Some(field)).entered().await
    }

    /// The field has one line, so a line break is shown as `↵`.
    pub async fn edit_text(&self, title: &str, hint: &str, text: &str) -> Result<String> {
        let field = Field::line(&text.replace('\n', "↵"));
        Ok(self.question(title, vec![Row::of(hint, FAINT)], field).await?.replace('↵', "\n"))
    }

    /// One of a few choices, under a text.
    pub async fn choose<T>(&self, title: &str, text: Vec<Row>, choices: Vec<Choice<T>>) -> Result<T> {
        self.choose_in(self.show(title, text, None), choices).await
    }

    pub async fn choose_in<T>(&self, mut shown: Shown, mut choices: Vec<Choice<T>>) -> Result<T> {
        self.offer(&choices)?;
        shown.entered().await?;
        Ok(choices.swap_remove(self.dialog(|dialog| dialog.place)?).value)
    }

    /// One of a list, which typing narrows.
    pub async fn pick<T: Clone>(&self, title: &str, choices: &[Choice<T>]) -> Result<T> {
        self.search(title, "", async |typed| Ok(matching(choices, typed))).await
    }

    /// One of what `find` makes of what is typed.
    pub async fn search<T>(
        &self,
        title: &str,
        typed: &str,
        find: impl AsyncFn(&str) -> Result<Vec<Choice<T>>>,
    ) -> Result<T> {
        let mut shown = self.show(title, Vec::new(), Some(Field::line(typed)));
        let (mut sought, mut heeded, mut choices) = (None, 0, Vec::new());
        loop {
            let Entry { typed, entered } = shown.0.borrow_and_update().clone();
            if sought.replace(typed.clone()).as_ref() != Some(&typed) {
                let found = Shown(shown.0.clone()).during(async { Ok(find(&typed).await) }).await?;
                let remark = match &found {
                    Err(error) => Some(Row::of(&error.message, DANGER)),
                    Ok(found) if !found.is_empty() => None,
                    Ok(_) if typed.is_empty() => Some(Row::of("There are none.", FAINT)),
                    Ok(_) => Some(Row::of("Nothing found.", FAINT)),
                };
                choices = found.unwrap_or_default();
                self.dialog(|dialog| dialog.text = Vec::from_iter(remark))?;
                self.offer(&choices)?;
            }
            if std::mem::replace(&mut heeded, entered) != entered && !choices.is_empty() {
                return Ok(choices.swap_remove(self.dialog(|dialog| dialog.place)?).value);
            }
            shown.0.changed().await.map_err(|_| dismissed())?;
        }
    }

    pub fn dialog<R>(&self, change: impl FnOnce(&mut Dialog) -> R) -> Result<R> {
        self.with(|state| state.dialog().map(change)).ok_or_else(dismissed)
    }

    fn offer<T>(&self, choices: &[Choice<T>]) -> Result<()> {
        let offered = choices.iter().map(|choice| (choice.label.clone(), choice.hint.clone())).collect();
        self.dialog(|dialog| (dialog.choices, dialog.place) = (offered, 0))
    }
}

/// Those whose label has all the words, in any letter case.
pub fn matching<T: Clone>(choices: &[Choice<T>], typed: &str) -> Vec<Choice<T>> {
    let typed = typed.to_lowercase();
    let matches =
        |choice: &&Choice<T>| typed.split_whitespace().all(|word| choice.label.to_lowercase().contains(word));
    choices
        .iter()
        .filter(matches)
        .map(|choice| Choice::new(&choice.label, &choice.hint, choice.value.clone()))
        .collect()
}
