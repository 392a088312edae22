def test_the_sidebar_keeps_spectacles_and_undo_takes_them_off_again(user, photo):
    user.drop(photo)
    user.surveyed()
    buttons = user.window.sidebar.choices["spectacles"].buttons
    user.click(buttons["keep"])
    assert user.session.edit.recipe.spectacles == "keep"
    user.command("undo")
    assert user.session.edit.recipe.spectacles == "remove" and buttons["remove"].isChecked()
