# Each is a file, a directory, an archive or an fsspec URL. See docs/input.md.
train: null    # null runs the sample
test: null     # texts to predict; a contest's download passed as `train` includes them
answers: null  # the true labels of the test texts, used only to score them

# Options that are null are detected from the files.
input:
  id: null            # a header or a position from 1; false numbers the rows
  text: null          # several are joined: [title, body], or title+body in --params
  file: null          # a manifest's column of file names; false if the table contains the texts
  label: null
  group: null         # rows that share a value share a fold; false for no groups
  fold: null          # a column of fold numbers; false to ignore such a column
  group_by: null      # texts to predict that share this column's value, or a subdirectory, get one row
  threshold: null     # the label becomes yes where the label column's number reaches this, else no
  encoding: null
  separator: null     # one character, or comma, tab, semicolon or pipe
  header: null        # whether the table has a header row
  lines: null         # true reads each line of a text file as one text
  label_pattern: null # a regular expression whose group is the label in a file's relative path
  learn_unknown: null # true trains on a directory such as `unknown`, which is otherwise test input
  sheet: null
  test_sheet: null
  where_to_get: null  # appended to the error for a missing training input
